// The first step of a scan or a reduction: load a tile of `in` and fold each of its vectors.

INLINE item_t fold_vector(bool whole, const Env *e, item_t vector[VECTOR_WIDTH], int row, uint count) {
  item_t total = vector[0];
  // NVIDIA's compiler does not unroll this loop if it starts at 1, and then the tile leaves its registers.
  UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (k && (whole || vector_start(row) + k < count))
    total = combine(e, total, vector[k]);
  return total;
}

INLINE void total_vectors(bool whole, const Env *e, local TileScan *m, item_t x[ROWS][VECTOR_WIDTH], ulong first,
                          uint count) {
  LOAD_TILE(in, x, first, count, whole)
  UNROLL for (int row = 0; row < ROWS; row++) m->totals[vector_number(row)] = fold_vector(whole, e, x[row], row, count);
}
