// What both segmented reductions share. The elements are divided evenly, whatever the segments' lengths.
//
// Boundary b lies just before element `offsets[b]`. It ends segment b - 1 and starts segment b. Piece p of
// the elements owns the boundaries from `owned[p]` up to `owned[p + 1]`: those before one of its elements,
// and for the last piece those after all of them. Every kernel does nothing if `faults` is not zero.

INLINE ulong offset_at(const Env *e, ulong boundary) { return offsets_load(e, boundary); }

// One work-item for each edge between pieces of `step` elements.
GROUP_KERNEL locate(ENV_PARAMS global ulong *owned, ulong n, ulong step, ulong boundaries) {
  OPEN_ENV;
  const ulong piece = get_global_id(0), first = piece * step;
  if (first >= n + step)
    return;
  ulong low = first < n ? 0 : boundaries, high = boundaries;
  while (low < high) {
    const ulong middle = low + (high - low) / 2;
    if (offset_at(e, middle) < first)
      low = middle + 1;
    else
      high = middle;
  }
  owned[piece] = low;
}

INLINE void end_segment(const Env *e, ulong boundary, in_t total) {
  out_store(e, boundary - 1, HAS_INIT ? op(e, init_load(e, 0), total) : total);
}

INLINE void end_empty_segment(const Env *e, ulong boundary) { out_store(e, boundary - 1, init_load(e, 0)); }
