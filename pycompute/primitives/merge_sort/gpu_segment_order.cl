// Finds whether any segment of merging/pieces.cl is out of order. If none is, or the offsets are bad, the sort
// has nothing to do.

// Bit k: this work-item's element in row k of the tile is less than the one before it.
INLINE uint falls_in_tile(bool whole, const Env *e, ulong first, ulong low, ulong high) {
  uint falls = 0;
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) {
    const ulong i = first + ITEM + k * GROUP;
    if (whole || (low < i && i < high))
      falls |= (uint)(bool)less(e, keys_load(e, i), keys_load(e, i - 1)) << k;
  }
  return falls;
}

// Keys may fall where a segment starts.
INLINE bool falls_within_segment(const Env *e, global Plan *plan, ulong tile, uint falls) {
  global const Head *head = head_of(plan, tile);
  for (; falls; falls &= falls - 1) {
    const ulong i = tile * TILE + ITEM + lowest_bit(falls) * GROUP;
    if ((ulong)offsets_load(e, offset_beyond(e, head[0].next_offset, head[1].next_offset, i) - 1) < i)
      return true;
  }
  return false;
}

// A work-item stops at the first key that is out of order, so unsorted keys cost one tile for each work-group.
GROUP_KERNEL check_order(ENV_PARAMS global Plan *plan, global const long *faults, ulong offset_count) {
  OPEN_ENV;
  local uint found;
  if (ITEM == 0)
    found = 0;
  group_sync();
  const ulong low = offsets_load(e, 0), high = *faults ? 0 : offsets_load(e, offset_count - 1);
  bool unsorted = false;
  for (ulong tile = get_group_id(0); tile * TILE < high && !unsorted; tile += get_num_groups(0)) {
    const ulong first = tile * TILE;
    const bool whole = low < first && first + TILE <= high;
    uint falls;
    SPECIALISED(whole, falls = falls_in_tile(whole, e, first, low, high))
    unsorted = falls_within_segment(e, plan, tile, falls);
  }
  if (unsorted)
    atomic_or(&found, 1);
  group_sync();
  if (ITEM == 0 && found)
    atomic_or(&plan->unsorted, 1);
}

INLINE uint passes_due(global const Plan *plan) { return plan->unsorted ? plan->passes : 0; }
