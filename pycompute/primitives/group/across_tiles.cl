// Gives each tile its exclusive prefix. Tile code reads the same under both strategies:
//
//   tile_state = draw_tile(...);  ...  if (!share_total(...)) return;  ...  prefix = tile_prefix(...);
//
// With ONE_PASS that is a look-back. Otherwise it is reduce-then-scan: the kernel runs twice, around
// `scan_totals`, and the first launch, which has `counting` set, stops at `share_total`.

#include "group/tile_scan.cl"

#if ONE_PASS

#include "group/clear.cl"
#include "group/look_back.cl"

INLINE bool share_total(TileState tile_state, uint counting, item_t total) {
  publish_total(tile_state, total);
  return true;
}

#else

typedef uint LookBack;

typedef struct {
  global item_t *totals;
  uint tile;
} TileState;

INLINE TileState draw_tile(local LookBack *m, global void *state) { return (TileState){state, get_group_id(0)}; }

INLINE bool share_total(TileState tile_state, uint counting, item_t total) {
  if (counting && ITEM == 0)
    tile_state.totals[tile_state.tile] = total;
  return !counting;
}

INLINE item_t tile_prefix(const Env *e, local LookBack *m, TileState tile_state, item_t total) {
  group_sync();
  return tile_state.tile ? tile_state.totals[tile_state.tile - 1] : total;
}

// One work-group scans the tiles' totals in place.
GROUP_KERNEL scan_totals(ENV_PARAMS global item_t *totals, uint tiles) {
  OPEN_ENV;
  local TileScan m;
  item_t carry;
  for (uint first = 0; first < tiles; first += ROWS * GROUP) {
    const uint count = span_length(first, ROWS * GROUP, tiles);
    for (uint k = ITEM; k < count; k += GROUP)
      m.totals[k] = totals[first + k];
    item_t before;
    const item_t total = fold_vectors(e, &m, count, &before);
    scan_vectors(e, &m, count, before);
    group_sync();
    for (uint k = ITEM; k < count; k += GROUP)
      totals[first + k] = first ? combine(e, carry, m.totals[k]) : m.totals[k];
    carry = first ? combine(e, carry, total) : total;
    group_sync();
  }
}

#endif
