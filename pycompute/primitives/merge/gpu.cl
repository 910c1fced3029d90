// Merges `x` and `y` into `out`, stably: one kernel cuts the inputs at every tile, the next merges the tiles.

#include "merging/two_inputs.cl"
#include "group/merge.cl"

// PATH_LANES work-items search `together`, or else one alone.
INLINE ulong cut_before(bool together, const Env *e, ulong tile, ulong n, ulong x_length) {
  const range_runs runs = both_inputs(n, x_length);
  const ulong taken = min(tile * TILE, n);
  const ulong x = together ? warp_merge_path(e, false, runs, taken) : range_merge_path(e, false, runs, taken).x;
#ifdef UNSORTED
  require_sorted_at(e, runs, (range_cut){x, taken - x});
#endif
  return x;
}

kernel void cut_tiles(ENV_PARAMS global ulong *cuts, ulong n, ulong x_length) {
  OPEN_ENV;
  const ulong tile = get_global_id(0);
  if (tile <= DIVIDE_UP(n, TILE))
    cuts[tile] = cut_before(false, e, tile, n, x_length);
}

// Without `cuts` the work-group searches for itself.
GROUP_KERNEL merge_tiles(ENV_PARAMS global const ulong *cuts, ulong n, ulong x_length) {
  OPEN_ENV;
  local Tile m;
  local ulong ends[2];
  const ulong tile = get_group_id(0), first = tile * TILE;
  for (uint side = ITEM / PATH_LANES; side < 2; side += GROUP / PATH_LANES)
    ends[side] = cuts ? cuts[tile + side] : cut_before(true, e, tile + side, n, x_length);
  group_sync();
  const range_cut from = {ends[0], first - ends[0]};
  const uint count = span_length(first, TILE, n);
  const bool is_flawed = merge_part(e, false, &m, between_cuts(from, ends[1], count), first);
#ifdef UNSORTED
  if (is_flawed || cuts_cross(ends[0], ends[1], count))
    pc_raise(e, UNSORTED);
  end_together();
#endif
}
