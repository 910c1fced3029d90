// If far fewer keys are wanted than there are tiles, one pass finds the least key of each tile. The wanted keys lie in
// the tiles with the least of these minima, so the later passes read only those: the shortlist. The other tiles count
// as above the chosen digits.

// `bound` is the selection among the minima.
INLINE bool is_listed(global const Choice *bound, global const radix_t *minima, ulong first) {
  return !SHORTLIST || (minima[first / TILE] & bound->mask) <= bound->prefix;
}

INLINE void count_span_minima(local uint *counts, global Choice *bound, global const radix_t *minima, uint number,
                              ulong tiles, uint shift) {
  const radix_t prefix = bound->prefix, mask = bound->mask;
  const ulong start = number * (ulong)TILE, end = bound->done ? start : min(start + TILE, tiles);
  clear_counts(counts);
  for (ulong k = start + ITEM; k < end; k += GROUP)
    if ((minima[k] & mask) == prefix)
      atomic_inc(&counts[digit_at(minima[k], shift)]);
  tally_counts(counts, bound);
}

#if SHORTLIST

#define VISIT_LISTED(key, start, end, statement)                                                                       \
  for (ulong listed = start; listed < end; listed += TILE)                                                             \
    if (is_listed(bound, minima, listed))                                                                              \
      VISIT_SPAN(keys, key, listed, min(listed + TILE, end), statement)

#define FOLDERS 16

GROUP_KERNEL find_minima(ENV_PARAMS global radix_t *minima, ulong n) {
  OPEN_ENV;
  local radix_t shares[GROUP];
  const ulong start = get_group_id(0) * (ulong)TILE;
  radix_t least = ALL_BITS;
  VISIT_SPAN(keys, key, start, min(start + TILE, n), least = min(least, radix_of(e, key)))
  shares[ITEM] = least;
  group_sync();
  if (ITEM < FOLDERS) {
    for (uint k = ITEM + FOLDERS; k < GROUP; k += FOLDERS)
      least = min(least, shares[k]);
    shares[ITEM] = least;
  }
  group_sync();
  if (ITEM != 0)
    return;
  for (uint k = 1; k < FOLDERS && k < GROUP; k++)
    least = min(least, shares[k]);
  minima[get_group_id(0)] = least;
}

#else

#define VISIT_LISTED(key, start, end, statement) VISIT_SPAN(keys, key, start, end, statement)

#endif
