// Merges `x` and `y` into `out`, stably: one kernel cuts the inputs at every tile, the next merges the tiles.

#include "merging/two_inputs.cl"
#include "group/merge.cl"

kernel void cut_tiles(ENV_PARAMS global ulong *cuts, ulong n, ulong x_length) {
  OPEN_ENV;
  const ulong tile = get_global_id(0);
  if (tile <= DIVIDE_UP(n, TILE))
    cuts[tile] = range_merge_path(e, false, both_inputs(n, x_length), min(tile * TILE, n)).x;
}

GROUP_KERNEL merge_tiles(ENV_PARAMS global const ulong *cuts, ulong n) {
  OPEN_ENV;
  local Tile m;
  const ulong tile = get_group_id(0), first = tile * TILE;
  const range_cut from = {cuts[tile], first - cuts[tile]};
  merge_part(e, false, &m, between_cuts(from, cuts[tile + 1], span_length(first, TILE, n)), first);
}
