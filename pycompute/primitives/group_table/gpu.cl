// Work-groups take spans of the rows, and aggregate them in local memory as far as that has room.

#include "group_table/updates.cl"
#include "group_table/listing.cl"

#define QUICK_PROBES 16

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
  ROLLED for (int probes = 1; moved && probes < QUICK_PROBES; probes++) {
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

#if HASHED
// Claims the slots of some rows from all over the input. Otherwise all work-items would contend for the common
// keys' slots at their start.
GROUP_KERNEL claim_sample(ENV_PARAMS global keys_t *words, global uint *status, long origin, uint slots, uint bits,
                          uint most_keys, ulong n, ulong count) {
  OPEN_ENV;
  const Table table = {words, status, origin, slots, bits, most_keys};
  EACH_PLACE(k, count) hashed_slot(&table, keys_load(e, sampled_row(k, count, n)));
}
#endif

#define IS_WIDE(c, kind) &&column##c##_wide(e)
#define DECLARE(c, kind) column##c##_t held##c[ROWS][VECTOR_WIDTH];
#define LOAD(c, kind) LOAD_TILE(column##c, held##c, first, count, whole)

// Loads the tile from `first`, and clears `fit` unless each of its rows has `found` a slot.
#define LOAD_ROWS                                                                                                      \
  const bool whole = !SHORT && wide && count == TILE;                                                                  \
  keys_t held_keys[ROWS][VECTOR_WIDTH];                                                                                \
  EACH_HELD held_keys[row][k] = 0;                                                                                     \
  SPECIALISED(whole, LOAD_TILE(keys, held_keys, first, count, whole) COLUMNS(LOAD))                                    \
  fit = HASHED ? find_hashed_slots(&table, held_keys, count, found) : find_direct_slots(&table, held_keys, count, found)

#if SLICED
#include "group_table/gpu_sliced.cl"
#else
#include "group_table/gpu_cached.cl"
#endif
