// Each search prefetches its next probe, which arrives while the other searches of the batch take their steps.

#include "bounds/common.cl"
#include "chunk/chunk.cl"

#define SEARCHES (sizeof(values_t) <= 64 ? 128 : 8)

INLINE void search_batch(const Env *e, ulong first, ulong count, index_t length) {
  const index_t zero = hidden_zero();
  values_t values[SEARCHES];
  index_t places[SEARCHES];
  for (ulong k = 0; k < count; k++) {
    values[k] = values_load(e, first + k);
    places[k] = 0;
  }

  // The answer is among the `choices` positions from `places[k]`.
  for (index_t choices = length + 1; choices > 1;) {
    const index_t step = step_among(choices);
    choices -= step;
    _Pragma("unroll 8") for (ulong k = 0; k < count; k++) {
      places[k] += advance(e, values[k], places[k], step, zero);
      FETCH(keys, (ulong)places[k] + step_among(choices) - 1);
    }
  }

  for (ulong k = 0; k < count; k++)
    out_store(e, first + k, answer_at(e, values[k], places[k], length));
}

GROUP_KERNEL search_values(ENV_PARAMS ulong n, ulong span, ulong length) {
  OPEN_ENV;
  OPEN_CHUNK;
  for (ulong first = start; first < end; first += SEARCHES)
    search_batch(e, first, span_length(first, SEARCHES, end), length);
}
