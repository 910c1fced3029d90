// Adds to a count that all work-groups share.

// OpenCL 1.2 has 32-bit atomics only.
INLINE void tally(global index_t *total, uint amount) {
  global uint *halves = (global uint *)total;
  const uint before = atomic_add(halves, amount);
  if (WIDE_INDEX && before > UINT_MAX - amount)
    atomic_inc(halves + 1);
}
