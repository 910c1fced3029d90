// A work-item runs ITEMS_PER_THREAD searches.

#include "bounds/common.cl"

INLINE void search_tile(const Env *e, ulong first, uint count, index_t length) {
  const index_t zero = hidden_zero();
  values_t values[ITEMS_PER_THREAD];
  index_t places[ITEMS_PER_THREAD];
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) {
    values[k] = values_load(e, first + min(k * GROUP + ITEM, count - 1));
    places[k] = 0;
  }

  // The answer is among the `choices` positions from `places[k]`.
  for (index_t choices = length + 1; choices > 1;) {
    const index_t step = step_among(choices);
    UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) places[k] += advance(e, values[k], places[k], step, zero);
    choices -= step;
  }

  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) if (k * GROUP + ITEM < count)
    out_store(e, first + k * GROUP + ITEM, answer_at(e, values[k], places[k], length));
}

GROUP_KERNEL search_values(ENV_PARAMS ulong n, ulong span, ulong length) {
  OPEN_ENV;
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  for (ulong first = start; first < end; first += TILE)
    search_tile(e, first, span_length(first, TILE, end), length);
}
