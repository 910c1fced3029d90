// Counts the `bad` elements into `faults` in the launch that acts on the count. The work-groups with the first
// tickets are the checkers, so the others may wait for them. Needs group/slots.cl with PTX.
//
// `counts` has a tagged word for each checker. The last checker adds them up, and its word is the error flag.

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

INLINE uint wait_for_word(global ulong *address, uint tag) {
  ulong word;
  do
    word = load_shared_ulong(address);
  while (word >> 32 != tag);
  return word;
}

// One checker's work. Contains barriers.
INLINE void count_faults(const Env *e, local ulong *found, global ulong *counts, uint checkers, ulong n,
                         Ticket ticket) {
  const uint number = ticket.number, tag = ticket.tag;
  ulong own = 0;
  for (ulong first = number * GROUP * CHECKED_AT_ONCE; first < n; first += checkers * GROUP * CHECKED_AT_ONCE)
    UNROLL for (int k = 0; k < CHECKED_AT_ONCE; k++) {
      const ulong place = first + k * GROUP + ITEM;
      own += bad_load(e, min(place, n - 1)) & (place < n);
    }
  if (ITEM == 0)
    *found = 0;
  group_sync();
  const bool last = number == checkers - 1;
  for (uint k = ITEM; last && k < number; k += GROUP)
    own += wait_for_word(counts + k, tag);
  if (own)
    atom_add(found, own);
  group_sync();
  if (ITEM == 0) {
    store_tagged(counts + number, tag, min(*found, (ulong)UINT_MAX));
    if (last)
      faults_store(e, 0, *found);
  }
}

INLINE bool has_faults(global ulong *counts, uint checkers, uint tag) {
  return wait_for_word(counts + checkers - 1, tag);
}
