// Each work-group finds the best key among `span` consecutive ones; then one joins them. See extremes/common.cl.

#include "extremes/common.cl"
#include "group/scan.cl"

// A work-item meets its keys in rising order, so a tie needs no look at the positions.
INLINE void offer_share(bool whole, const Env *e, item_t *best, ulong first, uint count) {
  keys_t x[ROWS][VECTOR_WIDTH];
  LOAD_TILE(keys, x, first, count, whole)
  EACH_END {
    int found = -1;
    UNROLL for (int row = 0; row < ROWS; row++) {
      UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (whole || vector_start(row) + k < count) {
        if (gives_way(e, side, best->keys[side], x[row][k])) {
          best->keys[side] = x[row][k];
          found = row * GROUP * VECTOR_WIDTH + k;
        }
      }
    }
    if (found >= 0)
      best->places[side] = first + vector_start(0) + found;
  }
}

GROUP_KERNEL find_best(ENV_PARAMS global item_t *bests, ulong n, ulong span) {
  OPEN_ENV;
  local GroupScan m;
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  item_t best = item_at(e, start), unused;
  for (ulong first = start; first < end; first += TILE) {
    const uint count = span_length(first, TILE, end);
    const bool whole = count == TILE && keys_wide(e);
    SPECIALISED(whole, offer_share(whole, e, &best, first, count))
  }
  best = group_scan(e, &m, best, GROUP, &unused);
  if (ITEM != 0)
    return;
  if (span >= n)
    finish(e, best);
  else
    bests[get_group_id(0)] = best;
}

GROUP_KERNEL join_bests(ENV_PARAMS global const item_t *bests, uint count) {
  OPEN_ENV;
  local GroupScan m;
  item_t best = bests[0], unused;
  for (uint k = ITEM; k < count; k += GROUP)
    best = combine(e, best, bests[k]);
  best = group_scan(e, &m, best, GROUP, &unused);
  if (ITEM == 0)
    finish(e, best);
}
