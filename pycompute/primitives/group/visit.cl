// Runs `statement` with `element` set to each element of a span that falls to this work-item, in no order.
// A SHORT input has one copy of it for all tiles, so it builds sooner.

#define VISIT_SPAN(range, element, start, end, statement)                                                              \
  for (ulong first = (start); first < (end); first += TILE) {                                                          \
    const uint count = span_length(first, TILE, (end));                                                                \
    if (SHORT || count == TILE) {                                                                                      \
      range##_t held[ITEMS_PER_THREAD];                                                                                \
      if (!SHORT && range##_wide(e))                                                                                   \
        UNROLL for (int row = 0; row < ROWS; row++)                                                                    \
            range##_load_vector(e, first + vector_start(row), held + row * VECTOR_WIDTH);                              \
      else                                                                                                             \
        UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++)                                                              \
            held[k] = range##_load(e, SHORT ? first + min(k * GROUP + ITEM, count - 1) : first + k * GROUP + ITEM);    \
      UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) if (!SHORT || k * GROUP + ITEM < count) {                      \
        const range##_t element = held[k];                                                                             \
        statement;                                                                                                     \
      }                                                                                                                \
    } else {                                                                                                           \
      for (uint k = ITEM; k < count; k += GROUP) {                                                                     \
        const range##_t element = range##_load(e, first + k);                                                          \
        statement;                                                                                                     \
      }                                                                                                                \
    }                                                                                                                  \
  }
