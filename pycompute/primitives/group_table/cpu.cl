// The chunks share the table's keys, and each has cells of its own. A block's slots and terms are found first, in
// loops that vectorise, so that the loops that miss the cache have no branches.

// Like cells lie together, since most values of a float sum go to one limb.
#define CELL_STRIDE (slots + 1)

#include "chunk/chunk.cl"
#include "chunk/flags.cl"
#include "group_table/common.cl"
#include "group_table/listing.cl"

#define BLOCK LISTED
#define QUICK_ROUNDS 3
// The scalar loops fetch the input once for each batch, this far ahead.
#define BATCH 8
#define AHEAD (2 * BLOCK)
// Compilers would take only as many lanes as they have for 64 bits.
#define WIDELY CLANG_PRAGMA("clang loop vectorize_width(16) interleave_count(1)")

#define EACH_ROW(k, fetches, statement)                                                                                \
  {                                                                                                                    \
    ulong k = 0;                                                                                                       \
    while (k + BATCH <= count) {                                                                                       \
      fetches;                                                                                                         \
      UNROLL for (int turn = 0; turn < BATCH; turn++, k++) statement;                                                  \
    }                                                                                                                  \
    for (; k < count; k++)                                                                                             \
      statement;                                                                                                       \
  }

// Makes `BLOCK_AT(range, k)` give the block's element k. A check of each index keeps a loop from vectorising, so
// views that can fault are loaded beforehand, a vector and a check at a time.
#if CAN_FAULT
#define OPEN_BLOCK(range)                                                                                              \
  range##_t range##_block[BLOCK];                                                                                      \
  if (count == BLOCK && first % VECTOR_WIDTH == 0 && range##_wide(e))                                                  \
    for (ulong k = 0; k < BLOCK; k += VECTOR_WIDTH)                                                                    \
      range##_load_vector(e, first + k, range##_block + k);                                                            \
  else                                                                                                                 \
    for (ulong k = 0; k < count; k++)                                                                                  \
      range##_block[k] = range##_load(e, first + k);
#define BLOCK_AT(range, k) range##_block[k]
#else
#define OPEN_BLOCK(range)
#define BLOCK_AT(range, k) range##_load(e, first + (k))
#endif

INLINE bool find_direct_slots(const Env *e, const Table *table, ulong first, uint count, uint *found) {
  keys_t highest = 0;
  OPEN_BLOCK(keys)
  for (ulong k = 0; k < count; k++) {
    const keys_t slot = BLOCK_AT(keys, k) - (keys_t)table->origin;
    found[k] = slot;
    highest = slot > highest ? slot : highest;
  }
  if (highest >= table->slots)
    return give_up(table) != NO_SLOT;
  uint unseen = 0;
  EACH_ROW(k, FETCH(keys, first + AHEAD + k), unseen |= PEEK(global, uint, (global uint *)table->words + found[k]))
  for (ulong k = 0; unseen && k < count; k++)
    mark_seen(table, found[k]);
  return true;
}

INLINE bool find_hashed_slots(const Env *e, const Table *table, ulong first, uint count, uint *found) {
  keys_t words[BLOCK], seen[BLOCK];
  uint any_free = 0;
  OPEN_BLOCK(keys)
  WIDELY for (ulong k = 0; k < count; k++) {
    words[k] = BLOCK_AT(keys, k);
    found[k] = home_slot(words[k], table->origin, table->bits);
    any_free |= words[k] == FREE;
  }
  // FREE is never at home, since it would match any free slot.
  Flags is_away;
  EACH_ROW(k, FETCH(keys, first + AHEAD + k), is_away.of[k] = cached_word(table, found[k]) != words[k])
  for (ulong k = 0; any_free && k < count; k++)
    is_away.of[k] |= words[k] == FREE;
  uchar away[BLOCK + 8];
  ulong left = list_flagged(&is_away, count, away);

  // Most of the others are in the next few slots. Each round tries one more, with no branch on what it finds.
  for (int round = 0; round < QUICK_ROUNDS && !any_free; round++) {
    const uint mask = table->slots - 1, tried = left;
    for (ulong j = 0; j < tried; j++)
      seen[j] = cached_word(table, (found[away[j]] + 1) & mask);
    left = 0;
    for (ulong j = 0; j < tried; j++) {
      const uchar k = away[j];
      const bool is_there = seen[j] == words[k];
      found[k] = (found[k] + 1) & mask;
      away[left] = k;
      left += !is_there;
    }
  }
  for (ulong j = 0; j < left; j++)
    if ((found[away[j]] = hashed_slot(table, words[away[j]])) == NO_SLOT)
      return false;
  return true;
}

INLINE void update_cell(global ulong *cell, int kind, ulong amount) {
  if (!IS_MAX(kind))
    *cell += kind == COUNT ? 1 : amount;
  else if (amount > *cell)
    *cell = amount;
}

#define IS_FLOAT(kind) ((kind) == FLOAT_SUM || (kind) == DOUBLE_SUM)

#define FIND_TERMS(c, kind)                                                                                            \
  global ulong *cells##c = cells + (ulong)columns[c].first * CELL_STRIDE;                                              \
  uint places##c[PIECES(kind)][BLOCK], any_outside##c = 0;                                                             \
  ulong amounts##c[PIECES(kind)][BLOCK];                                                                               \
  OPEN_BLOCK(column##c)                                                                                                \
  UNROLL for (int piece = 0; piece < PIECES(kind); piece++) WIDELY for (ulong k = 0; k < count; k++) {                 \
    const Term term = term_of(columns + c, kind, piece, BLOCK_AT(column##c, k));                                       \
    places##c[piece][k] = found[k] + term.cell * CELL_STRIDE;                                                          \
    amounts##c[piece][k] = term.amount;                                                                                \
    any_outside##c |= term.is_outside;                                                                                 \
  }                                                                                                                    \
  for (ulong k = 0; any_outside##c && k < count; k++)                                                                  \
    if (term_of(columns + c, kind, 0, BLOCK_AT(column##c, k)).is_outside)                                              \
      cells##c[found[k]] += outside_amount(status, c, kind, BLOCK_AT(column##c, k));

#define UPDATE(c, kind)                                                                                                \
  UNROLL for (int piece = 0; piece < PIECES(kind); piece++)                                                            \
      update_cell(cells##c + (IS_FLOAT(kind) ? places##c[piece][k] : slot), kind, amounts##c[piece][k]);

#define FETCH_COLUMN(c, kind) FETCH(column##c, first + AHEAD + k);

GROUP_KERNEL aggregate(ENV_PARAMS global keys_t *words, global uint *status, global ulong *cells, long origin,
                       uint slots, uint bits, uint most_keys, ulong shapes0, ulong shapes1, ulong shapes2,
                       ulong shapes3, uint radix, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  OPEN_COLUMNS;
  const Table table = {words, status, origin, slots, bits, most_keys};
  cells += CHUNK * width * CELL_STRIDE;
  for (ulong k = 0; k < (ulong)width * CELL_STRIDE; k++)
    cells[k] = 0;
  for (ulong first = start; first < end; first += BLOCK) {
    const uint count = span_length(first, BLOCK, end);
    uint found[BLOCK];
    if (!(HASHED ? find_hashed_slots(e, &table, first, count, found)
                 : find_direct_slots(e, &table, first, count, found)))
      return;
    COLUMNS(FIND_TERMS)
    EACH_ROW(k, COLUMNS(FETCH_COLUMN), {
      const uint slot = found[k];
      COLUMNS(UPDATE)
    })
  }
}
