// A table from keys to their positions, which one call builds and later ones search.
//
// With `bits`, it is a hash table of entries, whose seed is `origin`. Without, it is an array of `slots` positions
// for the keys from `origin` up. An entry is claimed by its position, so no key is reserved and 32-bit atomics do.
// `status` has a word that tells whether a key was repeated, and a count of the searches that found nothing.

#include "group/tally.cl"
#include "hashing.cl"

#define NOWHERE UINT_MAX
#define REPEATED 0
#define UNMATCHED 2

// The position, and then the key.
#if WORD_BITS == 32
typedef uint2 Entry;
#else
typedef ulong2 Entry;
#endif

typedef struct {
  global Entry *entries;
  ulong origin, slots;
  uint bits;
} Table;

// Where the search for a word starts. In an array, `slots` stands for all the keys outside it.
INLINE ulong first_slot(const Table *table, keys_t word) {
  const ulong offset = (keys_t)(word - table->origin);
  if (table->bits)
    return home_slot(word, table->origin, table->bits) & -BUCKET;
  return offset < table->slots ? offset : table->slots;
}

INLINE global uint *position_at(const Table *table, ulong slot) {
  return table->bits ? (global uint *)(table->entries + slot) : (global uint *)table->entries + slot;
}

#if BUILDS

// Each work-group writes the greatest key of its span, and after all those the least one, inverted.
GROUP_KERNEL find_ends(ENV_PARAMS global ulong *ends, ulong n, ulong span) {
  OPEN_ENV;
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  keys_t least = -1, greatest = 0;
  ROLLED_IF_SHORT for (ulong i = start + ITEM; i < end; i += GROUP) {
    const keys_t word = keys_load(e, i);
    least = word < least ? word : least;
    greatest = word > greatest ? word : greatest;
  }
  // Maxima of 64 bits take two steps: the high halves first.
  const ulong own[] = {greatest, ~(ulong)least};
  local uint highs[2], lows[2];
  EACH_IN_GROUP(k, 2) highs[k] = lows[k] = 0;
  group_sync();
  UNROLL for (int k = 0; k < 2; k++) atomic_max(highs + k, (uint)(own[k] >> 32));
  group_sync();
  UNROLL for (int k = 0; k < 2; k++) atomic_max(lows + k, own[k] >> 32 == highs[k] ? (uint)own[k] : 0);
  group_sync();
  EACH_IN_GROUP(k, 2) ends[k * get_num_groups(0) + get_group_id(0)] = upsample(highs[k], lows[k]);
  end_together();
}

GROUP_KERNEL clear_table(ENV_PARAMS global uint4 *table, global uint *status, ulong count) {
  EACH_PLACE(k, count) table[k] = NOWHERE;
  EACH_PLACE(k, UNMATCHED + 2) status[k] = 0;
}

// A claimed entry's key is all ones until it is written, and the input has it meanwhile. Other devices might show
// half of a word that is being written.
INLINE keys_t key_of_entry(const Env *e, global uint *entry, uint holder) {
#ifndef LOADS_MAY_TEAR
  const keys_t word = PEEK(global, keys_t, (global keys_t *)entry + 1);
  if (word != (keys_t)-1)
    return word;
#endif
  return keys_load(e, holder);
}

// Whether the key was there already.
INLINE bool insert(const Env *e, const Table *table, keys_t word, uint position, ulong slot) {
  ROLLED for (;; slot = (slot + 1) & (table->slots - 1)) {
    global uint *place = position_at(table, slot);
    uint holder = PEEK(global, uint, place);
    if (holder == NOWHERE && (holder = atomic_cmpxchg(place, NOWHERE, position)) == NOWHERE) {
      if (table->bits)
        POKE((global keys_t *)place + 1, word);
      return false;
    }
    if (!table->bits || key_of_entry(e, place, holder) == word)
      return true;
  }
}

#else

INLINE other_t answer(uint position, ulong absent) {
  return MEMBERSHIP ? position != NOWHERE : position != NOWHERE ? position : absent;
}

#endif
