// One work-item folds `in` by `op` from left to right, starting from `init` if HAS_INIT. Its whole group
// loads each tile, so that it waits on memory once per tile and not once per element.

// On a CPU the loop must be kept from the vectoriser: see accumulate/cpu.cl.
#if UNROLLED
#define IN_ORDER _Pragma("unroll 16")
#else
#define IN_ORDER _Pragma("clang loop vectorize(disable)")
#endif

GROUP_KERNEL accumulate(ENV_PARAMS ulong n) {
  OPEN_ENV;
  local in_t tile[TILE];
#if HAS_INIT
  out_t total = init_load(e, 0);
#else
  out_t total = in_load(e, 0);
#endif
  for (ulong first = !HAS_INIT; first < n; first += TILE) {
    const uint count = span_length(first, TILE, n);
    UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) if (k * GROUP + ITEM < count)
      tile[k * GROUP + ITEM] = in_load(e, first + k * GROUP + ITEM);
    group_sync();
    if (ITEM == 0) {
      IN_ORDER for (uint i = 0; i < count; i++) total = op(e, total, tile[i]);
    }
    group_sync();
  }
  if (ITEM == 0)
    out_store(e, 0, total);
}
