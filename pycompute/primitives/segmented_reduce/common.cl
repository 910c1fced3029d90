// What both segmented reductions share. The elements are divided evenly, whatever the segments' lengths.
//
// Boundary b lies just before element `offsets[b]`. It ends segment b - 1 and starts segment b. Piece p of
// the elements owns the boundaries from `owned[p]` up to `owned[p + 1]`: those before one of its elements,
// and for the last piece those after all of them. No segment is written unless `faults` is zero.

INLINE ulong offset_at(const Env *e, ulong boundary) { return offsets_load(e, boundary); }

#if !PTX

#include "group/count_bad.cl"

INLINE ulong first_boundary_from(const Env *e, ulong first, ulong boundaries) {
  ulong low = 0, high = boundaries;
  while (low < high) {
    const ulong middle = low + (high - low) / 2;
    if (offset_at(e, middle) < first)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// One work-item for each edge between pieces of `step` elements. To spare a launch, one more work-group
// puts the number of `bad` offsets in `faults` if any are `checked`.
GROUP_KERNEL locate(ENV_PARAMS global ulong *owned, ulong n, ulong step, ulong boundaries, uint checked) {
  OPEN_ENV;
  local uint found;
  const ulong piece = get_global_id(0), first = piece * step;
  const bool checks = checked && get_group_id(0) == get_num_groups(0) - 1;
  if (first < n + step)
    owned[piece] = first < n ? first_boundary_from(e, first, boundaries) : boundaries;
  const uint faults = count_bad(e, &found, checks ? checked : 0);
  if (checks && ITEM == 0)
    faults_store(e, 0, faults);
}

#endif

INLINE void end_segment(const Env *e, ulong boundary, in_t total) {
  out_store(e, boundary - 1, HAS_INIT ? op(e, init_load(e, 0), total) : total);
}

INLINE void end_empty_segment(const Env *e, ulong boundary) { out_store(e, boundary - 1, init_load(e, 0)); }
