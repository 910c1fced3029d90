// The slots of two blocks are known at a time, so that the next block's are fetched while this one's are read.

// A search starts at the first of four entries that share a cache line, and compares them all at once.
#define BUCKET 4

#include "chunk/chunk.cl"
#include "chunk/flags.cl"
#include "lookup_table/common.cl"

#define BLOCK LISTED

#if WORD_BITS == 32
typedef uint8 Bucket;
typedef uint4 Halves;
#define AS_HALVES as_uint4
#else
typedef ulong8 Bucket;
typedef ulong4 Halves;
#define AS_HALVES as_ulong4
#endif

typedef struct {
  keys_t words[2 * BLOCK];
  ulong slots[2 * BLOCK];
} Blocks;

// Moves the second block to the front, and loads the one from `first` after it.
INLINE void advance(const Env *e, const Table *table, Blocks *blocks, ulong first, ulong end) {
  const uint count = first < end ? span_length(first, BLOCK, end) : 0;
  keys_t *words = blocks->words + BLOCK;
  ulong *slots = blocks->slots + BLOCK;
  for (ulong k = 0; k < BLOCK; k++) {
    blocks->words[k] = words[k];
    blocks->slots[k] = slots[k];
  }
  for (ulong k = 0; k < count; k++)
    words[k] = keys_load(e, first + k);
  if (table->bits)
    for (ulong k = 0; k < count; k++)
      slots[k] = home_slot(words[k], table->origin, table->bits) & -BUCKET;
  else
    for (ulong k = 0; k < count; k++)
      slots[k] = first_slot(table, words[k]);
}

#define OPEN_BLOCKS                                                                                                    \
  Blocks blocks = {{0}};                                                                                               \
  const keys_t *words = blocks.words;                                                                                  \
  const ulong *slots = blocks.slots;                                                                                   \
  advance(e, &table, &blocks, start, end)

#if BUILDS

// `other` tells which keys to leave out.
GROUP_KERNEL build(ENV_PARAMS global Entry *entries, global uint *status, long origin, ulong slot_count, uint bits,
                   ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  const Table table = {entries, origin, slot_count, bits};
  OPEN_BLOCKS;
  bool repeated = false;
  for (ulong first = start; first < end; first += BLOCK) {
    const uint count = span_length(first, BLOCK, end);
    advance(e, &table, &blocks, first + BLOCK, end);
    for (ulong k = 0; k < count; k++) {
      FETCH_FAR(position_at(&table, slots[k + BLOCK]));
      if (!other_load(e, first + k))
        repeated |= insert(e, &table, words[k], first + k, slots[k]);
    }
  }
  if (repeated)
    atomic_or(status + REPEATED, 1);
}

#else

// The position of a word in the bucket at `slot`, or NOWHERE, as a free entry has too. If the search goes on, this
// fetches the next bucket.
INLINE uint position_in_bucket(const Table *table, keys_t word, ulong slot, uchar *goes_on) {
  const Bucket bucket = *(global const Bucket *)(table->entries + slot);
  const Halves found = bucket.even | AS_HALVES(bucket.odd != word);
  const uint position = (found.lo & found.hi).x & (found.lo & found.hi).y;
  const ulong is_open = (position == NOWHERE) & ((uint)bucket.s6 != NOWHERE);
  FETCH_FAR(table->entries + slot + is_open * BUCKET);
  *goes_on = is_open;
  return position;
}

// Each round reads one bucket for every search that is still open, with no branch on what it finds.
INLINE void search_block(const Env *e, const Table *table, const keys_t *words, const ulong *slots, ulong first,
                         uint count, uint *positions) {
  Flags goes_on;
  uchar open[BLOCK + 8];
  _Pragma("unroll 2") for (ulong k = 0; k < count; k++) {
    FETCH_FAR(table->entries + slots[k + BLOCK]);
    positions[k] = position_in_bucket(table, words[k], slots[k], goes_on.of + k);
  }
  for (ulong k = 0; k < BLOCK; k += VECTOR_WIDTH)
    FETCH(keys, first + 2 * BLOCK + k);
  for (ulong step = BUCKET, left = list_flagged(&goes_on, count, open); left; step += BUCKET) {
    const ulong searches = left;
    left = 0;
    for (ulong j = 0; j < searches; j++) {
      const uchar k = open[j];
      uchar is_open;
      positions[k] = position_in_bucket(table, words[k], (slots[k] + step) & (table->slots - 1), &is_open);
      open[left] = k;
      left += is_open;
    }
  }
}

// `other` gets the answers.
GROUP_KERNEL search(ENV_PARAMS global Entry *entries, global uint *status, long origin, ulong slot_count, uint bits,
                    ulong absent, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  const Table table = {entries, origin, slot_count, bits};
  OPEN_BLOCKS;
  ulong unmatched = 0;
  for (ulong first = start; first < end; first += BLOCK) {
    const uint count = span_length(first, BLOCK, end);
    uint positions[BLOCK];
    advance(e, &table, &blocks, first + BLOCK, end);
    if (bits)
      search_block(e, &table, words, slots, first, count, positions);
    else
      for (ulong k = 0; k < count; k++) {
        FETCH_FAR((global uint *)entries + slots[k + BLOCK]);
        positions[k] = ((global uint *)entries)[slots[k]];
      }
    for (ulong k = 0; k < count; k++)
      unmatched += positions[k] == NOWHERE;
    ulong k = 0;
    for (; other_wide(e) && k + VECTOR_WIDTH <= count; k += VECTOR_WIDTH) {
      other_t answers[VECTOR_WIDTH];
      UNROLL for (int j = 0; j < VECTOR_WIDTH; j++) answers[j] = answer(positions[k + j], absent);
      other_store_vector(e, first + k, answers);
    }
    for (; k < count; k++)
      other_store(e, first + k, answer(positions[k], absent));
  }
  end_streams();
  for (; unmatched; unmatched -= min(unmatched, (ulong)UINT_MAX))
    tally((global index_t *)(status + UNMATCHED), min(unmatched, (ulong)UINT_MAX));
}

#endif
