// Each work-group keeps a cache of slots in local memory, and adds it to the table at its end. An entry belongs to
// the first slot that asks for it, and other slots go straight to global memory. A common key comes early, so no
// address there gets more than about one row in as many as the cache has entries.

#define MOST_COPIES 32

// If it HOLDS_ALL slots, each has `copies` entries side by side, since neighbours that update one address are
// serialised.
typedef struct {
  local ulong *rows;
  local uint *tags; // an entry's slot plus one
  local uint *seen; // a bit for each of a direct table's first slots, for the rows that have no entry
  uint entries, copies, seen_words;
} Cache;

INLINE local uint *row_of(const Cache *cache, uint cell) { return (local uint *)(cache->rows + cell * cache->entries); }

INLINE uint entry_of(const Cache *cache, uint slot) {
  if (HOLDS_ALL) {
    const uint entry = slot * cache->copies + (ITEM & (cache->copies - 1));
    cache->tags[entry] = slot + 1;
    return entry;
  }
  const uint entry = mul_hi(slot * 0x9E3779B1u, cache->entries);
  uint tag = PEEK(local, uint, cache->tags + entry);
  if (!tag)
    tag = atomic_cmpxchg(cache->tags + entry, 0, slot + 1);
  return !tag || tag == slot + 1 ? entry : NO_SLOT;
}

// A load from the table for each row would cost nearly as much as its atomic.
INLINE void note_seen(const Cache *cache, const Table *table, uint slot) {
  if (slot / 32 < cache->seen_words)
    atomic_or(cache->seen + slot / 32, 1u << slot % 32);
  else
    mark_seen(table, slot);
}

// `marked` has the bits of all work-groups, so that only one of them marks each slot.
INLINE void flush_seen(const Cache *cache, const Table *table, global uint *marked) {
  EACH_IN_GROUP(k, cache->seen_words) {
    const uint own = cache->seen[k];
    ROLLED for (uint fresh = own ? own & ~atomic_or(marked + k, own) : 0; fresh; fresh &= fresh - 1)
      atomic_and(mark_of(table, 32 * k + lowest_bit(fresh)), 0);
  }
}

#define UPDATE(c, kind)                                                                                                \
  UNROLL for (int piece = 0; piece < PIECES(kind); piece++) {                                                          \
    const Term term = full_term(columns, status, c, kind, piece, held##c[row][k]);                                     \
    const uint cell = columns[c].first + term.cell;                                                                    \
    if (is_cached)                                                                                                     \
      update_local(row_of(&cache, cell), cache.entries, entry, kind, term.amount);                                     \
    else                                                                                                               \
      update_global(CELL_AT(slot, cell), kind, term.amount);                                                           \
  }

// Each work-item starts at another copy, to keep to its own bank.
#define EACH_COPY(place)                                                                                               \
  ROLLED for (uint copy = 0, place; place = entry + ((copy + ITEM) & (cache.copies - 1)), copy < cache.copies; copy++)

#define FLUSH(c, kind)                                                                                                 \
  ROLLED for (uint cell = columns[c].first; cell < columns[c].first + columns[c].cells; cell++) {                      \
    ulong total = 0;                                                                                                   \
    EACH_COPY(place) {                                                                                                 \
      const ulong own = local_cell(row_of(&cache, cell), cache.entries, place, kind);                                  \
      total = IS_MAX(kind) ? max(total, own) : total + own;                                                            \
    }                                                                                                                  \
    if (total)                                                                                                         \
      update_global(CELL_AT(tag - 1, cell), kind, total);                                                              \
  }

GROUP_KERNEL aggregate(ENV_PARAMS global keys_t *words, global uint *status, global ulong *cells, long origin,
                       uint slots, uint bits, uint most_keys, ulong shapes0, ulong shapes1, ulong shapes2,
                       ulong shapes3, uint radix, ulong n, ulong span, uint slot_stride, uint cell_stride) {
  OPEN_ENV;
  OPEN_COLUMNS;
  local ulong room[CACHE_BYTES / 8];
  const Table table = {words, status, origin, slots, bits, most_keys};
  Cache cache;
  const uint entry_bytes = 8 * width + 4;
  // The bits take at most half of the room, and leave an entry.
  cache.seen_words = HASHED || HOLDS_ALL ? 0 : min(DIVIDE_UP(slots, 32), (CACHE_BYTES - entry_bytes) / 8);
  const uint fitting = (CACHE_BYTES - 4 * cache.seen_words) / entry_bytes;
  cache.copies = HOLDS_ALL ? min(1u << (31 - clz(fitting / (slots + 1))), (uint)MOST_COPIES) : 1;
  cache.entries = HOLDS_ALL ? (slots + 1) * cache.copies : fitting;
  cache.rows = room;
  cache.tags = (local uint *)(room + width * cache.entries);
  cache.seen = cache.tags + cache.entries;
  EACH_IN_GROUP(k, DIVIDE_UP((2 * width + 1) * cache.entries + cache.seen_words, 2)) room[k] = 0;
  group_sync();

  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  const bool wide = keys_wide(e) COLUMNS(IS_WIDE);
  bool fit = true;
  ROLLED for (ulong first = start; first < end; first += TILE) {
    const uint count = span_length(first, TILE, end);
    uint found[ROWS][VECTOR_WIDTH];
    COLUMNS(DECLARE)
    if (fit) {
      LOAD_ROWS;
    }
#if PTX
    // Lanes that probed for longer would otherwise stay apart.
    warp_sync();
#endif
    if (fit)
      EACH_HELD if (found[row][k] != NO_SLOT) {
        const uint slot = found[row][k], entry = entry_of(&cache, slot);
        const bool is_cached = HOLDS_ALL || entry != NO_SLOT;
        COLUMNS(UPDATE)
        if (!is_cached && !HASHED)
          note_seen(&cache, &table, slot);
      }
  }
  group_sync();

  flush_seen(&cache, &table, (global uint *)(cells + (slots + 1ul) * width));
  ROLLED for (uint entry = ITEM * cache.copies; entry < cache.entries; entry += GROUP * cache.copies) {
    uint tag = 0;
    EACH_COPY(place) tag |= cache.tags[place];
    if (!tag)
      continue;
    if (!HASHED)
      mark_seen(&table, tag - 1);
    COLUMNS(FLUSH)
  }
  end_together();
}
