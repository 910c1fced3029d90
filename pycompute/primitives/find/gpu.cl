// A work-item loads its whole share of a tile before it looks at any of it. ITEMS_PER_THREAD is at most 64.

#include "find/common.cl"

// A tile that cannot be read in vectors is read an element at a time, which is still coalesced.
INLINE uint place_in_tile(bool in_vectors, uint k) {
  return in_vectors ? vector_start(k / VECTOR_WIDTH) + k % VECTOR_WIDTH : k * GROUP + ITEM;
}

// Bit k says that this work-item's element k is wanted.
INLINE ulong mark_whole_tile(bool in_vectors, const Env *e, Search s, ulong first) {
  in_t flags[ITEMS_PER_THREAD];
  if (in_vectors)
    UNROLL for (int row = 0; row < ROWS; row++)
      in_load_vector(e, first + vector_start(row), flags + row * VECTOR_WIDTH);
  else
    UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) flags[k] = in_load(e, first + place_in_tile(false, k));
  ulong marks = 0;
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) marks |= (ulong)is_wanted(s, flags[k]) << k;
  return marks;
}

INLINE ulong mark_last_tile(const Env *e, Search s, ulong first, uint count) {
  ulong marks = 0;
  for (uint k = 0; place_in_tile(false, k) < count; k++)
    marks |= (ulong)is_wanted(s, in_load(e, first + place_in_tile(false, k))) << k;
  return marks;
}

INLINE uint search_span(const Env *e, Search s, ulong start, ulong end) {
  const uint tiles = DIVIDE_UP(end - start, TILE);
  for (uint tile = 0; tile < tiles; tile++) {
    const ulong first = start + (ulong)(s.backward ? tiles - 1 - tile : tile) * TILE;
    const uint count = span_length(first, TILE, end);
    const bool in_vectors = count == TILE && in_wide(e);
    ulong marks;
    if (count == TILE) {
      SPECIALISED(in_vectors, marks = mark_whole_tile(in_vectors, e, s, first))
    } else {
      marks = mark_last_tile(e, s, first, count);
    }
    while (marks) {
      const uint k = 63 - clz(s.backward ? marks : marks & -marks);
      const ulong i = first + place_in_tile(in_vectors, k);
      if (has_pattern_at(e, s, i))
        return s.backward ? end - 1 - i : i - start;
      marks ^= (ulong)1 << k;
    }
  }
  return NO_OFFSET;
}
