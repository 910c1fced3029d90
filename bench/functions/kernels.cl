// The kernels of python.py as one would write them in OpenCL C: no checks, and 32 bits where those suffice.
// pycompute fuses no product with a sum, so neither do these.
#pragma OPENCL FP_CONTRACT OFF

#define ELEMENT const int i = get_global_id(0); if (i >= n) return

kernel void mandelbrot(global int *out, int n, int width, float step) {
  ELEMENT;
  const float re = i % width * step - 2, im = i / width * step - 1.5f;
  float x = 0, y = 0;
  int count = 0;
  for (; count < STEPS && x * x + y * y <= 4; count++) {
    const float next = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next;
  }
  out[i] = count;
}

kernel void collatz(global int *out, int n) {
  ELEMENT;
  int steps = 0;
  for (long value = i + 1; value != 1; steps++)
    value = value & 1 ? 3 * value + 1 : value >> 1;
  out[i] = steps;
}

kernel void sparse_product(global float *out, int n, global const int *start, global const int *column,
                           global const float *weight, global const float *v) {
  ELEMENT;
  float total = 0;
  for (int j = start[i], stop = start[i + 1]; j < stop; j++)
    total += weight[j] * v[column[j]];
  out[i] = total;
}

kernel void kmeans_labels(global int *out, int n, global const float *points, global const float *centres) {
  ELEMENT;
  int label = 0;
  float least = INFINITY;
  for (int k = 0; k < CENTRES; k++) {
    float distance = 0;
    for (int d = 0; d < DIMENSIONS; d++) {
      const float gap = points[i * DIMENSIONS + d] - centres[k * DIMENSIONS + d];
      distance += gap * gap;
    }
    if (distance < least) {
      label = k;
      least = distance;
    }
  }
  out[i] = label;
}

kernel void neighbours(global int *out, int n, global const float *xs, global const float *ys,
                       global const int *first, int side) {
  ELEMENT;
  const float x = xs[i], y = ys[i];
  const int column = x, row = y;
  int count = 0;
  for (int other = max(row - 1, 0); other < min(row + 2, side); other++) {
    const int stop = first[other * side + min(column + 2, side)];
    for (int j = first[other * side + max(column - 1, 0)]; j < stop; j++) {
      const float dx = xs[j] - x, dy = ys[j] - y;
      count += dx * dx + dy * dy < 1;
    }
  }
  out[i] = count;
}
