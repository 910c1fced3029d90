// out[i] = in[i]. Views make this every element-wise algorithm.

// All loads come first: the compiler cannot move one above a store that might alias it.
GROUP_KERNEL copy(ENV_PARAMS ulong n) {
  OPEN_ENV;
  const ulong first = (ulong)get_group_id(0) * TILE;
  const uint count = span_length(first, TILE, n);
  if (count == TILE && in_wide(e) && out_wide(e)) {
    in_t x[ROWS][VECTOR_WIDTH];
    LOAD_TILE(in, x, first, count, true)
    UNROLL for (int row = 0; row < ROWS; row++) out_store_vector(e, first + vector_start(row), x[row]);
  } else if (count == TILE || ONLY_MOVES) {
    // A bounds check around each element would make its loads wait for those of the one before.
    in_t x[ITEMS_PER_THREAD];
    UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) if (!ONLY_MOVES || k * GROUP + ITEM < count)
      x[k] = in_load(e, first + k * GROUP + ITEM);
    UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) if (!ONLY_MOVES || k * GROUP + ITEM < count)
      out_store(e, first + k * GROUP + ITEM, x[k]);
  } else {
    _Pragma("unroll 1") for (uint k = ITEM; k < count; k += GROUP) out_store(e, first + k, in_load(e, first + k));
  }
}
