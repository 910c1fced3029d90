// Aggregates rows by key in a table. A key finds a slot, and each slot has `width` cells of 64 bits that start at
// zero. Cells take only integer sums and maxima, which come out the same in any order.
//
// COLUMNS(X) lists X(c, kind) for each range `column<c>` of unsigned words.
//
// A float sum is exact. It is a fixed-point number whose limbs stand `radix` bits apart, so that a significand,
// shifted by less than that, is one integer add to one limb (two for a double). The rest of a limb's bits are room
// for carries. The limbs cover a window of exponents, and the host widens the window if a value lies outside it.

#include "hashing.cl"

#define COUNT 0
#define INTEGER_SUM 1
#define MAX32 2
#define MAX64 3
#define FLOAT_SUM 4
#define DOUBLE_SUM 5
#define IS_MAX(kind) ((kind) == MAX32 || (kind) == MAX64)

#if ATOMICS64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

// The words of `status`. The host reads the first two as the number of groups.
#define CLAIMED 2
#define MISSED_EXPONENTS 4
#define STATUS_WORDS (MISSED_EXPONENTS + 2 * MOST_COLUMNS)

// The word of a free slot. As a key it has the extra slot at the end.
#define FREE ((keys_t)-1)
#define NO_SLOT UINT_MAX

// With `bits`, a hash table whose seed is `origin`. Without, slot s is for the key `origin + s`.
// A slot that can have only one key has its first 32 bits cleared once that has been seen.
typedef struct {
  global keys_t *words;
  global uint *status;
  ulong origin;
  uint slots, bits, most_keys;
} Table;

INLINE void mark_seen(const Table *table, uint slot) {
  global uint *mark = (global uint *)(table->words + slot);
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
  for (uint probes = 1; probes <= table->slots; probes++, slot = (slot + 1) & (table->slots - 1)) {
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

// A column's cells in a slot. A float sum's first cell counts infinities, and the others are its limbs, of which
// the lowest stands at the biased exponent `lowest`.
typedef struct {
  uint first, cells, lowest, radix, inverse_radix;
} Column;

// Each column has 32 bits of `shapes`: its number of cells, and above that its lowest exponent.
INLINE uint unpack_columns(Column *columns, const ulong *shapes, uint radix) {
  uint width = 0;
  UNROLL for (int c = 0; c < COLUMN_COUNT; c++) {
    const uint shape = shapes[c / 2] >> c % 2 * 32;
    columns[c].first = width;
    columns[c].cells = shape & 0xFFFF;
    columns[c].lowest = shape >> 16;
    columns[c].radix = radix;
    columns[c].inverse_radix = DIVIDE_UP(1u << 20, radix);
    width += columns[c].cells;
  }
  return width;
}

#define OPEN_COLUMNS                                                                                                   \
  const ulong shapes[] = {shapes0, shapes1, shapes2, shapes3};                                                         \
  Column columns[COLUMN_COUNT + 1];                                                                                    \
  const uint width = unpack_columns(columns, shapes, radix)

#define PIECES(kind) ((kind) == DOUBLE_SUM ? 2 : 1)

typedef struct {
  ulong amount;
  uint cell;       // within the column
  uint is_outside; // whether it is a float outside the window or not finite, whose amount is then 0
} Term;

// The high word of a float has its sign, its biased exponent, and the top of its fraction.
#define HIGH_WORD(kind, word) (uint)((kind) == DOUBLE_SUM ? (word) >> 32 : (word))
#define LOW_WORD(kind, word) (uint)((kind) == DOUBLE_SUM ? (word) : 0)
#define TOP_BITS(kind) ((kind) == DOUBLE_SUM ? 20 : 23)
#define NOT_FINITE(kind) ((kind) == DOUBLE_SUM ? 2047u : 255u)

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

// Steps of the golden ratio follow no period.
INLINE ulong sampled_row(ulong k, ulong count, ulong n) { return count == n ? k : mul_hi(k * 0x9E3779B97F4A7C15ul, n); }

// Writes `count` keys, and then as many words of each column.
GROUP_KERNEL sample(ENV_PARAMS global ulong *samples, ulong n, ulong count) {
  OPEN_ENV;
  EACH_PLACE(k, count) {
    const ulong i = sampled_row(k, count, n);
    samples[k] = keys_load(e, i);
#define SAMPLE(c, kind) samples[(c + 1) * count + k] = column##c##_load(e, i);
    COLUMNS(SAMPLE)
  }
}

GROUP_KERNEL clear_table(ENV_PARAMS global keys_t *words, global uint *status, global ulong *cells, uint slots,
                         ulong cell_count) {
  EACH_PLACE(k, STATUS_WORDS) status[k] = 0;
  EACH_PLACE(k, slots + 1) words[k] = FREE;
  EACH_PLACE(k, cell_count) cells[k] = 0;
}

GROUP_KERNEL list_keys(ENV_PARAMS global const keys_t *words, long origin, uint slots, uint bits,
                       global const uint *used, uint groups, global keys_t *listed) {
  EACH_PLACE(g, groups) listed[g] = !bits ? origin + used[g] : used[g] == slots ? FREE : words[used[g]];
}

// One slot's cells in all `copies` of the table.
typedef struct {
  global const ulong *first;
  ulong cell_stride, copy_stride;
  uint copies;
} Cells;

INLINE ulong merged_cell(const Cells *cells, uint cell, int kind) {
  ulong total = 0;
  for (uint copy = 0; copy < cells->copies; copy++) {
    const ulong own = cells->first[copy * cells->copy_stride + cell * cells->cell_stride];
    total = IS_MAX(kind) ? max(total, own) : total + own;
  }
  return total;
}

// The bits of the float nearest to a fixed-point sum, with ties to even.
INLINE ulong rounded_sum(const Cells *cells, const Column *column, int kind) {
  const uint fraction_bits = kind == DOUBLE_SUM ? 52 : 23, radix = column->radix, limbs = column->cells - 1;
  const ulong sign = kind == DOUBLE_SUM ? 1ul << 63 : 1ul << 31, infinity = sign - (1ul << fraction_bits);
  const ulong infinities = merged_cell(cells, column->first, kind);
  if (infinities)
    return infinity | (!(uint)infinities ? sign : infinities >> 32 ? 1ul << (fraction_bits - 1) : 0);

  long carry = 0;
  for (uint limb = 0; limb < limbs; limb++)
    carry = (carry + (long)merged_cell(cells, column->first + 1 + limb, kind)) >> radix;
  const bool negative = carry < 0;

  // The magnitude's digits come lowest first. `top` keeps the highest 64 bits so far, from the place `bottom`.
  ulong top = 0, sticky = 0;
  uint bottom = 0;
  carry = 0;
  for (uint limb = 0; limb < limbs || carry; limb++) {
    const long own = limb < limbs ? merged_cell(cells, column->first + 1 + limb, kind) : 0;
    carry += negative ? -own : own;
    const ulong digit = carry & ((1 << radix) - 1);
    carry >>= radix;
    if (!digit)
      continue;
    const int excess = (int)(limb * radix - bottom) - (int)clz(digit);
    if (excess > 0) {
      sticky |= excess < 64 ? top << (64 - excess) : top;
      top = excess < 64 ? top >> excess : 0;
      bottom += excess;
    }
    top |= digit << (limb * radix - bottom);
  }
  if (!top)
    return 0;

  // `unit` is the biased exponent at which the lowest bit of `top` would be a significand's lowest.
  const int unit = column->lowest + bottom;
  const int dropped = max(63 - (int)clz(top) - (int)fraction_bits, 1 - unit);
  ulong significand = dropped > 0 ? top >> dropped : top << -dropped;
  if (dropped > 0)
    significand += (top << (64 - dropped) | (sticky != 0) | (significand & 1)) > 1ul << 63;
  return min(((ulong)(unit + dropped - 1) << fraction_bits) + significand, infinity) | (negative ? sign : 0);
}

// Writes each column's `groups` totals, one column after another.
GROUP_KERNEL finish(ENV_PARAMS global const ulong *all_cells, uint slots, uint copies, ulong shapes0, ulong shapes1,
                    ulong shapes2, ulong shapes3, uint radix, global const uint *used, uint groups,
                    global ulong *totals) {
  OPEN_COLUMNS;
  EACH_PLACE(g, groups) {
    const Cells cells = {all_cells + (ulong)used[g] * SLOT_STRIDE, CELL_STRIDE, (slots + 1ul) * width, copies};
#define FINISH(c, kind)                                                                                                \
  totals[(ulong)c * groups + g] =                                                                                      \
      kind >= FLOAT_SUM ? rounded_sum(&cells, columns + c, kind) : merged_cell(&cells, columns[c].first, kind);
    COLUMNS(FINISH)
  }
}
