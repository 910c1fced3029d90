// out[b, c, r] = in[b, r, c], through a tile that stays in the nearest cache. A tile is `high` rows by `wide`
// columns of each of `stacked` matrices.

#include "axis/cpu_loads.cl"

GROUP_KERNEL transpose_chunks(ENV_PARAMS ulong batch, ulong rows, ulong columns, ulong stacked, ulong high,
                              ulong wide, ulong each) {
  OPEN_ENV;
  const ulong down = DIVIDE_UP(rows, high), across = DIVIDE_UP(columns, wide);
  const ulong end = min((CHUNK + 1) * each, DIVIDE_UP(batch, stacked) * down * across);
  for (ulong number = CHUNK * each; number < end; number++) {
    const ulong first = number / down / across * stacked, depth = min(stacked, batch - first);
    const ulong row = number % down * high, height = min(high, rows - row);
    const ulong column = number / down % across * wide, width = min(wide, columns - column);

    // Whole rows are consecutive, and are loaded in one loop.
    const ulong runs = width == columns ? 1 : height, length = depth * height * width / runs;
    in_t tile[CACHED_PLACES];
    for (ulong run = 0; run < runs; run++) {
      const ulong from = (first * rows + row + run) * columns + column;
      fetch_span(e, from + (down > 1 ? high * columns : wide), length);
      EACH_LOAD(from, length, tile[run * length + k] = loaded)
    }

    for (ulong matrix = 0; matrix < depth; matrix++) {
      const in_t *held = tile + matrix * height * width;
      const ulong to = ((first + matrix) * columns + column) * rows + row;
      if (out_wide(e) && (rows | high) % VECTOR_WIDTH == 0) {
        for (ulong c = 0; c < width; c++) {
          for (ulong r = 0; r < height; r += VECTOR_WIDTH) {
            in_t x[VECTOR_WIDTH];
            UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) x[k] = held[(r + k) * width + c];
            out_store_vector(e, to + c * rows + r, x);
          }
        }
      } else if (height >= 8 || height >= width) {
        for (ulong c = 0; c < width; c++) {
          for (ulong r = 0; across > 1 && r < height; r += VECTOR_WIDTH)
            FETCH(out, to + c * rows + high + r);
          CLANG_PRAGMA("clang loop vectorize(disable) unroll_count(8)")
          for (ulong r = 0; r < height; r++)
            out_store(e, to + c * rows + r, held[r * width + c]);
        }
      } else {
        for (ulong r = 0; r < height; r++)
          CLANG_PRAGMA("clang loop vectorize(disable) unroll_count(8)")
          for (ulong c = 0; c < width; c++)
            out_store(e, to + c * rows + r, held[r * width + c]);
      }
    }
  }
  end_streams();
}
