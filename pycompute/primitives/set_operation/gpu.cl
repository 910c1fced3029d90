// Set operations, as merging/sets.cl defines them: balanced path cuts the tiles and then each work-item's
// share, and a scan of the numbers kept places them.

#include "merging/sets.cl"
#include "group/merge.cl"

#include "group/counts.cl"
#include "group/across_tiles.cl"

kernel void cut_tiles(ENV_PARAMS global range_cut *cuts, ulong n, ulong x_length) {
  OPEN_ENV;
  const ulong tile = get_global_id(0);
  if (tile > DIVIDE_UP(n, TILE))
    return;
  const range_cut cut = cuts[tile] = range_balanced_path(e, false, both_inputs(n, x_length), min(tile * TILE, n));
#ifdef UNSORTED
  require_sorted_at(e, both_inputs(n, x_length), cut);
#endif
}

// Steps over one element or one pair at a time. Returns a bit for each step whose element is kept.
//
// What a work-item steps over is sorted if the steps' elements are. That covers the tile if each work-item has
// `reached` the next one's start, and checks the neighbours that its own start separates.
INLINE uint mark_own(const Env *e, local Tile *tile, uint x_count, uint count, uint keeps,
                     element_t own[ITEMS_PER_THREAD], tile_cut *reached, bool *falls) {
  const tile_runs runs = {0, x_count, x_count, count};
  tile_cut at = tile_balanced_path(e, tile, runs, min(OWN_START, count));
  const uint stop = x_count + min(OWN_START + ITEMS_PER_THREAD, count);
#ifdef UNSORTED
  tile->x_starts[ITEM] = at.x;
  tile->y_starts[ITEM] = at.y;
  *falls = (0 < at.x && at.x < x_count && less(e, tile->at[at.x], tile->at[at.x - 1])) ||
           (x_count < at.y && at.y < count && less(e, tile->at[at.y], tile->at[at.y - 1]));
#endif
  uint marks = 0;
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) {
    const element_t x = tile->at[at.x], y = tile->at[at.y];
    const bool has_x = at.x < x_count, has_y = at.y < count;
    const bool x_less = has_x & has_y && less(e, x, y), y_less = has_x & has_y && less(e, y, x);
    const bool x_first = x_less | !has_y, y_first = (y_less | !has_x) & !x_first;
    own[k] = y_first ? y : x;
#ifdef UNSORTED
    *falls |= k && has_x | has_y && less(e, own[k], own[k ? k - 1 : 0]);
#endif
    marks |= (is_kept(keeps, x_first, y_first) & (at.x + at.y < stop)) << k;
    at.x += !y_first;
    at.y += !x_first;
  }
  *reached = at;
  return marks;
}

GROUP_KERNEL keep_tiles(ENV_PARAMS global void *state, ulong n, global const range_cut *cuts, uint keeps,
                        ulong most, global const ulong *needed, ulong capacity, uint counting) {
  OPEN_ENV;
  local Tile m;
  local GroupScan scan;
  local LookBack look_back;
  const TileState tile_state = draw_tile(&look_back, state);
  const uint tile = tile_state.tile;
  const range_runs part = between_balanced_cuts(cuts[tile], cuts[tile + 1], TILE + 1);
#ifdef UNSORTED
  if (ITEM == 0)
    require_reach(e, part, cuts[tile + 1]);
#endif
  const uint x_count = part.x_end - part.x, count = x_count + (uint)(part.y_end - part.y);
  load_runs(false, e, false, &m, part);
  // The last pair may end one place beyond the tile.
  if (ITEM == 0 && count > TILE)
    m.at[TILE] = x_count > TILE ? x_load(e, part.x_end - 1) : y_load(e, part.y_end - 1);
  group_sync();

  element_t own[ITEMS_PER_THREAD];
  tile_cut reached;
  bool falls;
  const uint marks = mark_own(e, &m, x_count, count, keeps, own, &reached, &falls);
  item_t before;
  const item_t total = group_scan(e, &scan, popcount(marks), GROUP, &before);
#ifdef UNSORTED
  const bool is_last = ITEM == GROUP - 1;
  if (falls || reached.x < (is_last ? x_count : m.x_starts[ITEM + 1]) ||
      reached.y < (is_last ? count : m.y_starts[ITEM + 1]))
    pc_raise(e, UNSORTED);
#endif
  if (!share_total(tile_state, counting, total))
    return;
  uint place = ITEM ? before : 0;
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) if (marks >> k & 1) m.at[place++] = own[k];
  const item_t prefix = tile_prefix(e, &look_back, tile_state, total);
  const ulong start = tile ? prefix : 0;

  if (ITEM == 0 && tile == get_num_groups(0) - 1)
    length_store(e, 0, min(start + total, most));
  const uint stored = output_fits(needed, capacity, most) ? min((ulong)total, sub_sat(capacity, start)) : 0;
  for (uint k = ITEM; k < stored; k += GROUP)
    out_store(e, start + k, m.at[k]);
  end_together();
}
