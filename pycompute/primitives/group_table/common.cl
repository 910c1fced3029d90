// Aggregates rows by key in a table. Each range `column<c>` has unsigned words.

#include "group_table/cells.cl"

#if ATOMICS64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

// The word of a free slot. As a key it has the extra slot at the end.
#define FREE ((keys_t)-1)
#define NO_SLOT UINT_MAX

// If HASHED, a table of 2^`bits` slots whose seed is `origin`. Otherwise slot s is for the key `origin + s`.
// A slot that can have only one key has a mark of 32 bits, which is cleared once that has been seen.
typedef struct {
  global keys_t *words;
  global uint *status;
  ulong origin;
  uint slots, bits, most_keys;
} Table;

INLINE global uint *mark_of(const Table *table, uint slot) {
  return HASHED ? (global uint *)(table->words + slot) : (global uint *)table->words + slot;
}

INLINE void mark_seen(const Table *table, uint slot) {
  global uint *mark = mark_of(table, slot);
#if PTX
  // Plain accesses go through the first cache.
  if (*mark)
    *mark = 0;
#else
  if (PEEK(global, uint, mark))
    atomic_xchg(mark, 0);
#endif
}

// The host tries a larger table if more than `most_keys` slots were claimed.
INLINE uint give_up(const Table *table) {
  if (PEEK(global, uint, table->status + CLAIMED) <= table->most_keys)
    atomic_max(table->status + CLAIMED, table->most_keys + 1);
  return NO_SLOT;
}

INLINE keys_t claim(global keys_t *slot, keys_t word) {
#if WORD_BITS == 32
  return atomic_cmpxchg(slot, FREE, word);
#else
  return atom_cmpxchg(slot, FREE, word);
#endif
}

// A slot's word, or FREE if it was claimed lately. A claimed slot never changes.
INLINE keys_t cached_word(const Table *table, uint slot) {
#if PTX
  // A plain load may stay in the first cache.
  return table->words[slot];
#else
  const keys_t seen = PEEK(global, keys_t, table->words + slot);
#if defined(LOADS_MAY_TEAR) && WORD_BITS == 64
  // Half of it may still be that of FREE.
  if (((uint)seen == UINT_MAX) != (seen >> 32 == UINT_MAX))
    return atom_add(table->words + slot, 0);
#endif
  return seen;
#endif
}

// Finds or claims the slot of a word in a hash table.
INLINE uint hashed_slot(const Table *table, keys_t word) {
  if (word == FREE) {
    mark_seen(table, table->slots);
    return table->slots;
  }
  uint slot = home_slot(word, table->origin, table->bits);
  ROLLED for (uint probes = 1; probes <= table->slots; probes++, slot = (slot + 1) & (table->slots - 1)) {
    keys_t seen = cached_word(table, slot);
#if PTX
    // Only a store brings the first cache up to date.
    if (seen == FREE && (seen = PEEK(global, keys_t, table->words + slot)) != FREE)
      POKE(table->words + slot, seen);
#endif
    if (seen == word)
      return slot;
    if ((seen == FREE || probes % 16 == 0) && PEEK(global, uint, table->status + CLAIMED) > table->most_keys)
      return NO_SLOT;
    if (seen == FREE) {
      seen = claim(table->words + slot, word);
      if (seen == FREE)
        atomic_inc(table->status + CLAIMED);
      if (seen == FREE || seen == word)
        return slot;
    }
  }
  return NO_SLOT;
}

#define PIECES(kind) ((kind) == DOUBLE_SUM ? 2 : 1)

typedef struct {
  ulong amount;
  uint cell;       // within the column
  uint is_outside; // whether it is a float outside the window or not finite, whose amount is then 0
} Term;

// Has no branch that a compiler must keep and no call of a builtin, so that a CPU's loop over it vectorises.
INLINE Term term_of(const Column *column, int kind, int piece, ulong word) {
  Term term = {kind == COUNT ? 1 : word, 0, 0};
  if (kind != FLOAT_SUM && kind != DOUBLE_SUM)
    return term;
  const uint high = HIGH_WORD(kind, word), low = LOW_WORD(kind, word), one = 1u << TOP_BITS(kind);
  const uint biased = high >> TOP_BITS(kind) & NOT_FINITE(kind), top = (high & (one - 1)) | (biased ? one : 0);
  const uint digits = kind == FLOAT_SUM ? top
                      : piece           ? top << (32 - PIECE_BITS) | low >> PIECE_BITS
                                        : low % (1u << PIECE_BITS);
  const uint covered = (column->cells - 1) * column->radix - (kind == DOUBLE_SUM ? PIECE_BITS : 0);
  const uint finite = NOT_FINITE(kind) - column->lowest;
  const uint window = covered < finite ? covered : finite, offset = (biased ? biased : 1) - column->lowest;
  const bool inside = offset < window;
  const uint place = inside ? offset + piece * PIECE_BITS : 0, limb = place * column->inverse_radix >> 20;
  const int signed_digits = !inside ? 0 : high >> 31 ? -digits : digits;
  term.amount = (ulong)(long)signed_digits << ((place - limb * column->radix) & 63);
  term.cell = limb + 1;
  term.is_outside = inside ? 0 : top | low;
  return term;
}

// For a term that `is_outside`: what to add to the column's first cell, whose halves count each sign's infinities.
// A NaN counts as both. A finite value adds nothing, and its exponent is reported to the host.
INLINE ulong outside_amount(global uint *status, int c, int kind, ulong word) {
  const uint high = HIGH_WORD(kind, word), exponent = max(high >> TOP_BITS(kind) & NOT_FINITE(kind), 1u);
  const bool negative = high >> 31, is_nan = high % (1u << TOP_BITS(kind)) || LOW_WORD(kind, word);
  if (exponent == NOT_FINITE(kind))
    return (ulong)(negative | is_nan) << 32 | (uint)(!negative | is_nan);
  atomic_max(status + MISSED_EXPONENTS + 2 * c, exponent);
  atomic_max(status + MISSED_EXPONENTS + 2 * c + 1, ~exponent);
  return 0;
}
