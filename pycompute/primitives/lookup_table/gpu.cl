// A search reads the first entries of all a work-item's keys at once, to have that many loads in flight.

#define BUCKET 1

#include "lookup_table/common.cl"

#if BUILDS

// `other` tells which keys to leave out.
GROUP_KERNEL build(ENV_PARAMS global Entry *entries, global uint *status, long origin, ulong slot_count, uint bits,
                   ulong n, ulong span) {
  OPEN_ENV;
  const Table table = {entries, origin, slot_count, bits};
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  bool repeated = false;
  ROLLED for (ulong i = start + ITEM; i < end; i += GROUP) {
    const keys_t word = keys_load(e, i);
    if (!other_load(e, i))
      repeated |= insert(e, &table, word, i, first_slot(&table, word));
  }
  if (repeated && !PEEK(global, uint, status + REPEATED))
    atomic_or(status + REPEATED, 1);
}

#else

// Goes on from an entry that has been read from `slot`.
INLINE uint search_from(const Table *table, keys_t word, ulong slot, Entry entry) {
  ROLLED while ((uint)entry.x != NOWHERE && entry.y != word) {
    entry = table->entries[slot = (slot + 1) & (table->slots - 1)];
  }
  return entry.x;
}

// `other` gets the answers. Returns how many keys were not found.
INLINE uint search_tile(const Env *e, const Table *table, ulong first, uint count, ulong absent, bool whole) {
  keys_t words[ROWS][VECTOR_WIDTH];
  Entry found[ROWS][VECTOR_WIDTH];
  UNROLL for (int row = 0; row < ROWS; row++) UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) words[row][k] = 0;
  LOAD_TILE(keys, words, first, count, whole)
  UNROLL for (int row = 0; row < ROWS; row++) UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) {
    const ulong slot = first_slot(table, words[row][k]);
    found[row][k] = table->bits ? table->entries[slot] : (Entry)((keys_t)*position_at(table, slot), words[row][k]);
  }
  uint unmatched = 0;
  UNROLL for (int row = 0; row < ROWS; row++) {
    other_t answers[VECTOR_WIDTH];
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) {
      const uint position = search_from(table, words[row][k], first_slot(table, words[row][k]), found[row][k]);
      const bool exists = whole || vector_start(row) + k < count;
      answers[k] = answer(position, absent);
      unmatched += exists && position == NOWHERE;
      if (!whole && exists)
        other_store(e, first + vector_start(row) + k, answers[k]);
    }
    if (whole)
      other_store_vector(e, first + vector_start(row), answers);
  }
  return unmatched;
}

GROUP_KERNEL search(ENV_PARAMS global Entry *entries, global uint *status, long origin, ulong slot_count, uint bits,
                    ulong absent, ulong n, ulong span) {
  OPEN_ENV;
  local uint group_unmatched;
  const Table table = {entries, origin, slot_count, bits};
  if (ITEM == 0)
    group_unmatched = 0;
  group_sync();
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  uint unmatched = 0;
  ROLLED for (ulong first = start; first < end; first += TILE) {
    const uint count = span_length(first, TILE, end);
    const bool whole = !SHORT && count == TILE && keys_wide(e) && other_wide(e);
    SPECIALISED(whole, unmatched += search_tile(e, &table, first, count, absent, whole))
  }
  if (unmatched)
    atomic_add(&group_unmatched, unmatched);
  group_sync();
  if (ITEM == 0 && group_unmatched)
    tally((global index_t *)(status + UNMATCHED), group_unmatched);
  end_together();
}

#endif
