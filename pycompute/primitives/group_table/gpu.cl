// Each work-group keeps a cache of slots in local memory, and adds it to the table at its end. An entry belongs to
// the first slot that asks for it, and other slots go straight to global memory. A common key comes early, so no
// address there gets more than about one row in as many as the cache has entries.

// A slot's cells lie together, which spreads the atomics over more cache lines.
#define SLOT_STRIDE width
#define CELL_STRIDE 1

#include "group_table/common.cl"
#if PTX
#include "group/warp.cl"
#endif

#define MOST_COPIES 32
#define QUICK_PROBES 16

// 32-bit atomics are all that OpenCL 1.2 promises, and all that NVIDIA's local memory has.
#define ADD_IN_HALVES(low, high, amount)                                                                               \
  {                                                                                                                    \
    const uint carried = (uint)((amount) >> 32) + (atomic_add(low, (uint)(amount)) > ~(uint)(amount));                 \
    if (carried)                                                                                                       \
      atomic_add(high, carried);                                                                                       \
  }

// The halves of a torn load may be of different times, and only the high one is sure to be no greater than now.
#ifdef LOADS_MAY_TEAR
#define TRUSTED_BITS 0xFFFFFFFF00000000ul
#else
#define TRUSTED_BITS ULONG_MAX
#endif

#if ATOMICS64
#define RAISE_TO(space, cell, amount)                                                                                  \
  for (ulong seen = PEEK(space, ulong, cell) & TRUSTED_BITS, before; seen < (amount); seen = before)                   \
    if ((before = atom_cmpxchg(cell, seen, amount)) == seen)                                                           \
      break;
#else
#define RAISE_TO(space, cell, amount)
#endif

INLINE void update_global(global ulong *cell, int kind, ulong amount) {
  global uint *halves = (global uint *)cell;
  if (kind == COUNT)
    atomic_add(halves, (uint)amount);
  else if (kind == MAX32)
    atomic_max(halves, (uint)amount);
#if PTX
  else if (kind == MAX64)
    asm volatile("red.global.max.u64 [%0], %1;" ::"l"(cell), "l"(amount));
  else
    asm volatile("red.global.add.u64 [%0], %1;" ::"l"(cell), "l"(amount));
#else
  else if (kind == MAX64) {
    RAISE_TO(global, cell, amount)
  } else
    ADD_IN_HALVES(halves, halves + 1, amount)
#endif
}

// If the whole table fits, each slot has `copies` entries side by side, since neighbours that update one address
// are serialised. Each cell has a row of `entries` words of 64 bits. Other kinds than MAX64 use it as a row of low
// halves and a row of high ones, which keeps neighbours in different banks.
typedef struct {
  local ulong *rows;
  local uint *tags; // an entry's slot plus one
  local uint *seen; // a bit for each of a direct table's first slots, for the rows that have no entry
  uint entries, copies, seen_words;
  bool holds_all;
} Cache;

INLINE void update_local(const Cache *cache, uint entry, uint cell, int kind, ulong amount) {
  local ulong *row = cache->rows + cell * cache->entries;
  local uint *low = (local uint *)row + entry;
  if (kind == COUNT)
    atomic_inc(low);
  else if (kind == MAX32)
    atomic_max(low, (uint)amount);
  else if (kind == MAX64) {
    RAISE_TO(local, row + entry, amount)
  } else
    ADD_IN_HALVES(low, low + cache->entries, amount)
}

INLINE ulong cached_cell(const Cache *cache, uint entry, uint cell, int kind) {
  local const ulong *row = cache->rows + cell * cache->entries;
  local const uint *low = (local const uint *)row + entry;
  return kind == MAX64 ? row[entry] : upsample(low[cache->entries], *low);
}

INLINE uint entry_of(const Cache *cache, uint slot, bool holds_all) {
  if (holds_all) {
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
  for (uint k = ITEM; k < cache->seen_words; k += GROUP) {
    const uint own = cache->seen[k];
    for (uint fresh = own ? own & ~atomic_or(marked + k, own) : 0; fresh; fresh &= fresh - 1)
      atomic_and((global uint *)(table->words + 32 * k + lowest_bit(fresh)), 0);
  }
}

#define EACH_HELD UNROLL for (int row = 0; row < ROWS; row++) UNROLL for (int k = 0; k < VECTOR_WIDTH; k++)
#define EXISTS (vector_start(row) + k < count)

// These two give NO_SLOT for the rows from `count` up, and tell whether all the others have a slot.
INLINE bool find_direct_slots(const Table *table, keys_t words[ROWS][VECTOR_WIDTH], uint count,
                              uint found[ROWS][VECTOR_WIDTH]) {
  bool fit = true;
  EACH_HELD {
    const keys_t slot = words[row][k] - (keys_t)table->origin;
    found[row][k] = EXISTS ? slot : NO_SLOT;
    fit &= !EXISTS || slot < table->slots;
  }
  return fit || give_up(table) != NO_SLOT;
}

// Most keys have their slots already. The probes for those go in rounds, to have many loads in flight.
INLINE bool find_hashed_slots(const Table *table, keys_t words[ROWS][VECTOR_WIDTH], uint count,
                              uint found[ROWS][VECTOR_WIDTH]) {
  keys_t seen[ROWS][VECTOR_WIDTH];
  EACH_HELD {
    found[row][k] = home_slot(words[row][k], table->origin, table->bits);
    seen[row][k] = cached_word(table, found[row][k]);
  }
  bool moved = true, fit = true;
  _Pragma("unroll 1") for (int probes = 1; moved && probes < QUICK_PROBES; probes++) {
    moved = false;
    EACH_HELD if (seen[row][k] != words[row][k] && seen[row][k] != FREE) {
      found[row][k] = (found[row][k] + 1) & (table->slots - 1);
      seen[row][k] = cached_word(table, found[row][k]);
      moved = true;
    }
  }
  EACH_HELD {
    if (!EXISTS)
      found[row][k] = NO_SLOT;
    else if (fit && (seen[row][k] != words[row][k] || words[row][k] == FREE))
      fit = (found[row][k] = hashed_slot(table, words[row][k])) != NO_SLOT;
  }
  return fit;
}

// Claims the slots of some rows from all over the input. Otherwise all work-items would contend for the common
// keys' slots at their start.
GROUP_KERNEL claim_sample(ENV_PARAMS global keys_t *words, global uint *status, long origin, uint slots, uint bits,
                          uint most_keys, ulong n, ulong count) {
  OPEN_ENV;
  const Table table = {words, status, origin, slots, bits, most_keys};
  EACH_PLACE(k, count) hashed_slot(&table, keys_load(e, sampled_row(k, count, n)));
}

#define IS_WIDE(c, kind) &&column##c##_wide(e)
#define DECLARE(c, kind) column##c##_t held##c[ROWS][VECTOR_WIDTH];
#define LOAD(c, kind) LOAD_TILE(column##c, held##c, first, count, whole)

#define UPDATE(c, kind)                                                                                                \
  UNROLL for (int piece = 0; piece < PIECES(kind); piece++) {                                                          \
    Term term = term_of(columns + c, kind, piece, held##c[row][k]);                                                    \
    if (term.is_outside && !piece) {                                                                                   \
      term.amount = outside_amount(status, c, kind, held##c[row][k]);                                                  \
      term.cell = 0;                                                                                                   \
    }                                                                                                                  \
    const uint cell = columns[c].first + term.cell;                                                                    \
    if (is_cached)                                                                                                     \
      update_local(&cache, entry, cell, kind, term.amount);                                                            \
    else                                                                                                               \
      update_global(cells + (ulong)slot * width + cell, kind, term.amount);                                            \
  }

#define UPDATE_HELD                                                                                                    \
  EACH_HELD if (found[row][k] != NO_SLOT) {                                                                            \
    const uint slot = found[row][k], entry = entry_of(&cache, slot, holds_all);                                        \
    const bool is_cached = holds_all || entry != NO_SLOT;                                                              \
    if (!is_cached && !bits)                                                                                           \
      note_seen(&cache, &table, slot);                                                                                 \
    COLUMNS(UPDATE)                                                                                                    \
  }

// Each work-item starts at another copy, to keep to its own bank.
#define FLUSH(c, kind)                                                                                                 \
  for (uint cell = columns[c].first; cell < columns[c].first + columns[c].cells; cell++) {                             \
    ulong total = 0;                                                                                                   \
    for (uint copy = 0; copy < cache.copies; copy++) {                                                                 \
      const ulong own = cached_cell(&cache, entry + ((copy + ITEM) & (cache.copies - 1)), cell, kind);                 \
      total = IS_MAX(kind) ? max(total, own) : total + own;                                                            \
    }                                                                                                                  \
    if (total)                                                                                                         \
      update_global(cells + (ulong)(tag - 1) * width + cell, kind, total);                                             \
  }

GROUP_KERNEL aggregate(ENV_PARAMS global keys_t *words, global uint *status, global ulong *cells, long origin,
                       uint slots, uint bits, uint most_keys, ulong shapes0, ulong shapes1, ulong shapes2,
                       ulong shapes3, uint radix, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_COLUMNS;
  local ulong room[CACHE_BYTES / 8];
  const Table table = {words, status, origin, slots, bits, most_keys};
  Cache cache;
  const uint entry_bytes = 8 * width + 4;
  cache.holds_all = slots < CACHE_BYTES / entry_bytes;
  // The bits take at most half of the room, and leave an entry.
  cache.seen_words = bits || cache.holds_all ? 0 : min(DIVIDE_UP(slots, 32), (CACHE_BYTES - entry_bytes) / 8);
  const uint fitting = (CACHE_BYTES - 4 * cache.seen_words) / entry_bytes;
  cache.copies = cache.holds_all ? min(1u << (31 - clz(fitting / (slots + 1))), (uint)MOST_COPIES) : 1;
  cache.entries = cache.holds_all ? (slots + 1) * cache.copies : fitting;
  cache.rows = room;
  cache.tags = (local uint *)(room + width * cache.entries);
  cache.seen = cache.tags + cache.entries;
  for (uint k = ITEM; k < DIVIDE_UP((2 * width + 1) * cache.entries + cache.seen_words, 2); k += GROUP)
    room[k] = 0;
  group_sync();

  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  const bool wide = keys_wide(e) COLUMNS(IS_WIDE);
  bool fit = true;
  for (ulong first = start; first < end; first += TILE) {
    const uint count = span_length(first, TILE, end);
    const bool whole = wide && count == TILE, holds_all = cache.holds_all;
    keys_t held_keys[ROWS][VECTOR_WIDTH];
    uint found[ROWS][VECTOR_WIDTH];
    COLUMNS(DECLARE)
    if (fit) {
      EACH_HELD held_keys[row][k] = 0;
      SPECIALISED(whole, LOAD_TILE(keys, held_keys, first, count, whole) COLUMNS(LOAD))
      fit = bits ? find_hashed_slots(&table, held_keys, count, found)
                 : find_direct_slots(&table, held_keys, count, found);
    }
#if PTX
    // Lanes that probed for longer would otherwise stay apart.
    warp_sync();
#endif
    if (fit) {
      SPECIALISED(holds_all, UPDATE_HELD)
    }
  }
  group_sync();

  flush_seen(&cache, &table, (global uint *)(cells + (slots + 1ul) * width));
  for (uint entry = ITEM * cache.copies; entry < cache.entries; entry += GROUP * cache.copies) {
    uint tag = 0;
    for (uint copy = 0; copy < cache.copies; copy++)
      tag |= cache.tags[entry + ((copy + ITEM) & (cache.copies - 1))];
    if (!tag)
      continue;
    if (!bits)
      mark_seen(&table, tag - 1);
    COLUMNS(FLUSH)
  }
  end_together();
}
