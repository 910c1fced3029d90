// Counts the `bad` elements into `faults` in the launch that acts on the count. The first work-groups check,
// and since NVIDIA starts those first, the others may wait for them. Needs group/slots.cl with PTX.
//
// `counts` has a tagged word for each checker. The last checker adds them up, and its word is the verdict.

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

typedef struct {
  ulong found;
  uint tag;
} Verdict;

INLINE uint wait_for_word(global ulong *address, uint tag) {
  ulong word;
  do
    word = load_shared_ulong(address);
  while (word >> 32 != tag);
  return word;
}

// For the checkers. Only the first work-item needs to know the tag.
INLINE void count_faults(const Env *e, local Verdict *m, global ulong *counts, uint checkers, ulong n, uint tag) {
  const uint number = get_group_id(0);
  ulong own = 0;
  for (ulong first = number * GROUP * CHECKED_AT_ONCE; first < n; first += checkers * GROUP * CHECKED_AT_ONCE)
    UNROLL for (int k = 0; k < CHECKED_AT_ONCE; k++) {
      const ulong place = first + k * GROUP + ITEM;
      own += bad_load(e, min(place, n - 1)) & (place < n);
    }
  if (ITEM == 0)
    *m = (Verdict){0, tag};
  group_sync();
  const bool last = number == checkers - 1;
  for (uint k = ITEM; last && k < number; k += GROUP)
    own += wait_for_word(counts + k, m->tag);
  if (own)
    atom_add(&m->found, own);
  group_sync();
  if (ITEM == 0) {
    store_tagged(counts + number, tag, min(m->found, (ulong)UINT_MAX));
    if (last)
      faults_store(e, 0, m->found);
  }
}

INLINE bool has_faults(global ulong *counts, uint checkers, uint tag) {
  return wait_for_word(counts + checkers - 1, tag);
}
