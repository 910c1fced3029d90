// out[i] = a[i] @ b[i], where `a_step` and `b_step` elements lie between the matrices of the batch.

#include "chunk/chunk.cl"
#include "matmul/numbers.cl"

#if DIRECT

GROUP_KERNEL multiply_small(ENV_PARAMS ulong batch, ulong m, ulong k, ulong n, ulong a_step, ulong b_step,
                            ulong each) {
  OPEN_ENV;
  const ulong end = min((CHUNK + 1) * each, batch * m);
  ulong matrix = CHUNK * each / m, row = CHUNK * each % m;
  for (ulong line = CHUNK * each; line < end; line++) {
    CLANG_PRAGMA("clang loop vectorize(disable)")
    for (ulong column = 0; column < n; column++)
      out_store(e, line * n + column,
                as_element(dot_product(e, matrix * a_step, matrix * b_step, row, column, m, k, n)));
    if (++row == m)
      row = 0, matrix++;
  }
}

#else

// The method of Goto and van de Geijn (2008). A block of DEPTH x `wide` of `b` is packed into panels that stay in
// the second cache, and a strip of HEIGHT rows of `a` into the first. Registers hold HEIGHT x VECTORS vectors of
// sums, each of SCALARS scalars.
//
// The sum over k is cut into parts of `span` terms, and `out` is batch x parts x m x n. It is contiguous, and
// holds the sums so far. `packed` has room for a block for each chunk.

typedef JOIN(SCALAR, SCALARS) lanes_t;

#define LANES (NUMBER_KIND == COMPLEX ? SCALARS / 2 : SCALARS)
#define WIDTH (VECTORS * LANES)
#define LOAD_LANES JOIN(vload, SCALARS)
#define STORE_LANES JOIN(vstore, SCALARS)
#define EACH_SUM UNROLL for (int r = 0; r < HEIGHT; r++) UNROLL for (int v = 0; v < VECTORS; v++)

typedef union {
  lanes_t vectors[VECTORS];
  number_t at[WIDTH];
} Line;

INLINE lanes_t multiply_add_lanes(number_t x, lanes_t y, lanes_t sum) {
#if NUMBER_KIND == BOOLEAN
  return sum | ((lanes_t)x & y);
#elif NUMBER_KIND == INTEGER
  return sum + (lanes_t)x * y;
#elif NUMBER_KIND == REAL
  return fma((lanes_t)x, y, sum);
#else
  lanes_t turned;
  turned.even = -y.odd;
  turned.odd = y.even;
  return fma((lanes_t)x.y, turned, fma((lanes_t)x.x, y, sum));
#endif
}

#if NUMBER_KIND == BOOLEAN
#define ADD(x, y) ((x) | (y))
#else
#define ADD(x, y) ((x) + (y))
#endif

// `first` is the block's first element. Columns beyond `columns` are zero.
INLINE void pack_block(const Env *e, global Line *panels, ulong first, ulong terms, ulong columns, ulong k, ulong n) {
#if B_TRANSPOSED
  for (ulong column = 0; column < DIVIDE_UP(columns, WIDTH) * WIDTH; column++) {
    global Line *panel = panels + column / WIDTH * terms;
    CLANG_PRAGMA("clang loop vectorize(disable) unroll_count(4)")
    for (ulong term = 0; term < terms; term++)
      panel[term].at[column % WIDTH] = column < columns ? as_number(b_load(e, first + column * k + term)) : 0;
  }
#else
  for (ulong term = 0; term < terms; term++) {
    for (ulong column = 0; column < columns; column += WIDTH) {
      const ulong from = first + term * n + column;
      Line line;
      if (column + WIDTH <= columns) {
        ROLLED for (ulong j = 0; j < WIDTH; j++) line.at[j] = as_number(b_load(e, from + j));
      } else {
        ROLLED for (ulong j = 0; j < WIDTH; j++)
          line.at[j] = j < columns - column ? as_number(b_load(e, from + j)) : 0;
      }
      UNROLL for (int v = 0; v < VECTORS; v++) panels[column / WIDTH * terms + term].vectors[v] = line.vectors[v];
    }
  }
#endif
}

// A strip keeps the order that `a` has in memory. Rows beyond `rows` repeat the last.
#define STRIP_AT(r, term) strip[A_TRANSPOSED ? (term) * HEIGHT + (r) : (r) * DEPTH + (term)]

INLINE void pack_strip(const Env *e, number_t *strip, ulong first, ulong rows, ulong terms, ulong m, ulong k) {
#if A_TRANSPOSED
  CLANG_PRAGMA("clang loop vectorize(disable)")
  for (ulong term = 0; term < terms; term++)
    UNROLL for (ulong r = 0; r < HEIGHT; r++)
      STRIP_AT(r, term) = as_number(a_load(e, first + term * m + min(r, rows - 1)));
#else
  ROLLED for (ulong r = 0; r < HEIGHT; r++) {
    const ulong from = first + min(r, rows - 1) * k;
    ROLLED for (ulong term = 0; term < terms; term++) STRIP_AT(r, term) = as_number(a_load(e, from + term));
    for (ulong term = 0; term < terms; term += VECTOR_WIDTH)
      FETCH(a, from + HEIGHT * k + term);
  }
#endif
}

INLINE void multiply_panel(const Env *e, const number_t *strip, global const Line *panel, ulong terms, bool adds,
                           ulong first, ulong rows, ulong columns, ulong n) {
  lanes_t sums[HEIGHT][VECTORS];
  EACH_SUM {
    sums[r][v] = 0;
    FETCH(out, first + r * n + v * LANES);
  }
  _Pragma("unroll 2") for (ulong term = 0; term < terms; term++)
    EACH_SUM sums[r][v] = multiply_add_lanes(STRIP_AT(r, term), panel[term].vectors[v], sums[r][v]);

  if (rows == HEIGHT && columns == WIDTH) {
    EACH_SUM {
      global scalar_t *to = (global scalar_t *)out_address(e, first + r * n);
      STORE_LANES(adds ? ADD(LOAD_LANES(v, to), sums[r][v]) : sums[r][v], v, to);
    }
    return;
  }
  Line lines[HEIGHT];
  EACH_SUM lines[r].vectors[v] = sums[r][v];
  ROLLED for (ulong r = 0; r < rows; r++) {
    ROLLED for (ulong j = 0; j < columns; j++) {
      const ulong i = first + r * n + j;
      out_store(e, i, as_element(adds ? ADD(as_number(out_load(e, i)), lines[r].at[j]) : lines[r].at[j]));
    }
  }
}

// A task is `high` rows by `wide` columns of one part of one product.
GROUP_KERNEL multiply_blocks(ENV_PARAMS global Line *packed, ulong batch, ulong m, ulong k, ulong n, ulong a_step,
                             ulong b_step, ulong span, ulong high, ulong wide, ulong each) {
  OPEN_ENV;
  const ulong parts = DIVIDE_UP(k, span), down = DIVIDE_UP(m, high), across = DIVIDE_UP(n, wide);
  global Line *panels = packed + CHUNK * min(span, (ulong)DEPTH) * (wide / WIDTH);
  const ulong end = min((CHUNK + 1) * each, batch * parts * down * across);
  for (ulong task = CHUNK * each; task < end; task++) {
    const ulong product = task / down / across, matrix = product / parts;
    const ulong start = product % parts * span, stop = min(start + span, k);
    const ulong top = task % down * high, bottom = min(top + high, m);
    const ulong left = task / down % across * wide, columns = min(wide, n - left);
    for (ulong term = start; term < stop; term += DEPTH) {
      const ulong terms = min(stop - term, (ulong)DEPTH);
      const ulong block = matrix * b_step + (B_TRANSPOSED ? left * k + term : term * n + left);
      pack_block(e, panels, block, terms, columns, k, n);
      for (ulong row = top; row < bottom; row += HEIGHT) {
        const ulong rows = min(bottom - row, (ulong)HEIGHT);
        number_t strip[HEIGHT * DEPTH];
        pack_strip(e, strip, matrix * a_step + (A_TRANSPOSED ? term * m + row : row * k + term), rows, terms, m, k);
        for (ulong column = 0; column < columns; column += WIDTH)
          multiply_panel(e, strip, panels + column / WIDTH * terms, terms, term > start,
                         (product * m + row) * n + left + column, rows, min(columns - column, (ulong)WIDTH), n);
      }
    }
  }
}

#endif
