// Counts the true elements of a short range `bad` in one work-group, which takes less time than a launch would.

// Contains barriers.
INLINE uint count_bad(const Env *e, local uint *found, uint n) {
  if (ITEM == 0)
    *found = 0;
  uint own = 0;
  for (uint k = ITEM; k < n; k += get_local_size(0))
    own += bad_load(e, k);
  group_sync();
  if (own)
    atomic_add(found, own);
  group_sync();
  return *found;
}
