// Binary search of `keys`, which `less` orders, for each of `values`. ANSWER says what is stored.
//
// Every search takes the same number of steps and no branch, so a work-item runs many side by side and their
// cache misses overlap. No probe leaves `keys`, whatever `less` says.

#include "hidden_zero.cl"

#define LOWER_BOUND 0
#define UPPER_BOUND 1
#define PRESENCE 2

// Exact halves of a power of two would put all probes in one cache set.
INLINE index_t step_among(index_t choices) { return choices / 2 - choices / 128; }

// Returns `step` if the answer lies at least that far past `place`, else 0.
INLINE index_t advance(const Env *e, values_t value, index_t place, index_t step, index_t zero) {
  const ulong i = place + step - 1;
  const bool past = ANSWER == UPPER_BOUND ? !less(e, value, keys_load(e, i)) : less(e, keys_load(e, i), value);
  return step & (zero - past);
}

INLINE out_t answer_at(const Env *e, values_t value, index_t place, index_t length) {
#if ANSWER == PRESENCE
  return place < length && !less(e, value, keys_load(e, place));
#else
  return place;
#endif
}
