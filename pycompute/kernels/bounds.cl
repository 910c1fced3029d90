// Binary search of `keys`, which `less` orders, for each of `values`. ANSWER says what is stored.
//
// Every search takes the same number of steps and no branch, so a work-item runs EACH of them side by side
// and their cache misses overlap. No probe leaves `keys`, whatever `less` says.

#include "hidden_zero.cl"

#define LOWER_BOUND 0
#define UPPER_BOUND 1
#define PRESENCE 2

INLINE bool lies_past(const Env *e, values_t value, ulong i) {
  return ANSWER == UPPER_BOUND ? !less(e, value, keys_load(e, i)) : less(e, keys_load(e, i), value);
}

INLINE void search_tile(const Env *e, ulong first, uint count, index_t length) {
  const index_t zero = hidden_zero();
  values_t values[EACH];
  index_t places[EACH];
  UNROLL for (int k = 0; k < EACH; k++) {
    values[k] = values_load(e, first + min(k * GROUP + ITEM, count - 1));
    places[k] = 0;
  }

  // The answer is among the `choices` positions from `places[k]`.
  for (index_t choices = length + 1; choices > 1;) {
    // Exact halves of a power of two would put all probes in one cache set.
    const index_t step = choices / 2 - choices / 128;
    UNROLL for (int k = 0; k < EACH; k++)
      places[k] += step & (zero - lies_past(e, values[k], places[k] + step - 1));
    choices -= step;
  }

  UNROLL for (int k = 0; k < EACH; k++) if (k * GROUP + ITEM < count) {
#if ANSWER == PRESENCE
    const out_t answer = places[k] < length && !less(e, values[k], keys_load(e, places[k]));
#else
    const out_t answer = places[k];
#endif
    out_store(e, first + k * GROUP + ITEM, answer);
  }
}

GROUP_KERNEL search_values(ENV_PARAMS ulong n, ulong span, ulong length) {
  OPEN_ENV;
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  for (ulong first = start; first < end; first += TILE)
    search_tile(e, first, span_length(first, TILE, end), length);
}
