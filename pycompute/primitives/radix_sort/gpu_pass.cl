// One pass of the radix sort: a tile is ordered by one digit in local memory, then written out so that
// each digit's keys go to consecutive places.

#if !HAS_VALUES
typedef uchar values_t;
#endif

// A tile's keys of one digit end in partly written cache lines, so where memory is the limit, large tiles pay.
// Two measures fit them into ROOM bytes of local memory:
//   RANKS_FIRST  all keys are ranked before any is staged, so the staged keys can overwrite the counters. The ranks
//                then stay in registers, as they must anyway for keys with values.
//   ROUNDS       the tile passes through local memory in two halves.
#define RANKS_FIRST (PTX && (HAS_VALUES || TILE * STAGED_SIZE + WARPS * DIGITS * 4 > ROOM))
#define ROUNDS (PTX && TILE * STAGED_SIZE > ROOM ? 2 : 1)
#define ROUND_ROWS DIVIDE_UP(ITEMS_PER_THREAD, ROUNDS)
#define STAGED (GROUP * ROUND_ROWS)

typedef struct {
#if RANKS_FIRST
  union {
#else
  struct {
#endif
    Counters counters;
    union {
      keys_t keys[STAGED];
      values_t values[STAGED];
    } staged;
  } room;
  index_t shift[DIGITS]; // from a key's place in `staged` to its place in the output
  GroupScan scan;
  uint tile;
} Shared;

typedef struct {
  uint pass;
  bool from_spare;
  ulong first;
  uint count;
} Tile;

#include "radix_sort/gpu_digit_offsets.cl"

// How many of this work-item's elements exist in a partial tile: in the arrangement for ranking, and that for writing.
INLINE int ranked_held(Tile t) { return DIVIDE_UP((int)(t.count - ranked_first()), (int)ranked_step()); }
INLINE int written_held(Tile t) { return DIVIDE_UP((int)(t.count - ITEM), GROUP); }

// Runs `statement` for each `k` of this work-item below `held`. Whole tiles run without the test, except on a
// CPU: the second copy crashes the compiler of PoCL 5.
#define EACH_ELEMENT(held, statement)                                                                                  \
  if (UNROLLED && t.count == TILE) {                                                                                   \
    UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) statement;                                                       \
  } else {                                                                                                             \
    UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) if (k < (held)) statement;                                       \
  }

#define LOAD_SHARE(range, x)                                                                                           \
  if (t.from_spare) {                                                                                                  \
    EACH_ELEMENT(ranked_held(t), x[k] = spare_##range##_load(e, t.first + ranked_first() + k * ranked_step()))         \
  } else {                                                                                                             \
    EACH_ELEMENT(ranked_held(t), x[k] = range##_load(e, t.first + ranked_first() + k * ranked_step()))                 \
  }

// Places past the end take the last digit, so they rank after every key and are never written.
INLINE uint tile_digit(bool whole, const Env *e, Tile t, keys_t keys[ITEMS_PER_THREAD], int k) {
  return whole || k < ranked_held(t) ? digit_of(e, keys[k], t.pass) : DIGITS - 1;
}

INLINE void count_share(bool whole, const Env *e, local Shared *m, Tile t, keys_t keys[ITEMS_PER_THREAD]) {
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) count_digit(&m->room.counters, tile_digit(whole, e, t, keys, k));
}

// Values need their keys' places and digits again. A register holds two places, or four digits.
typedef struct {
  uint places[DIVIDE_UP(ITEMS_PER_THREAD, 2)];
  uint digits[DIVIDE_UP(ITEMS_PER_THREAD, 4)];
} Ranks;

INLINE uint place_in(Ranks *ranks, int k) { return ranks->places[k / 2] >> k % 2 * 16 & 0xFFFF; }

INLINE void stage_keys(bool whole, const Env *e, local Shared *m, Tile t, keys_t keys[ITEMS_PER_THREAD], Ranks *ranks) {
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) {
    const uint place = take_place(&m->room.counters, tile_digit(whole, e, t, keys, k));
    if (!RANKS_FIRST)
      m->room.staged.keys[place] = keys[k];
    ranks->places[k / 2] |= place << k % 2 * 16;
  }
}

INLINE void write_key(bool to_spare, const Env *e, local Shared *m, Tile t, Ranks *ranks, int k) {
  const uint place = k * GROUP + ITEM;
  const keys_t key = m->room.staged.keys[k % ROUND_ROWS * GROUP + ITEM];
  const uint digit = digit_of(e, key, t.pass);
  ranks->digits[k / 4] |= digit << k % 4 * 8;
  const index_t to = m->shift[digit] + place;
  to_spare ? spare_keys_store(e, to, key) : keys_store(e, to, key);
}

#if HAS_VALUES
INLINE void write_value(bool to_spare, const Env *e, local Shared *m, Tile t, Ranks *ranks, int k) {
  const uint place = k * GROUP + ITEM;
  const values_t value = m->room.staged.values[k % ROUND_ROWS * GROUP + ITEM];
  const index_t to = m->shift[ranks->digits[k / 4] >> k % 4 * 8 & 0xFF] + place;
  to_spare ? spare_values_store(e, to, value) : values_store(e, to, value);
}
#endif

// Stages element `k` if its place belongs to this round.
#define STAGE(range, round)                                                                                            \
  if (ROUNDS == 1 || place_in(&ranks, k) - round * STAGED < STAGED)                                                    \
  m->room.staged.range[place_in(&ranks, k) - round * STAGED] = range[k]

#define WRITE_ROUND(write, round)                                                                                      \
  if (t.from_spare) {                                                                                                  \
    EACH_ELEMENT(written_held(t), if (k / ROUND_ROWS == round) write(false, e, m, t, &ranks, k))                       \
  } else {                                                                                                             \
    EACH_ELEMENT(written_held(t), if (k / ROUND_ROWS == round) write(true, e, m, t, &ranks, k))                        \
  }

INLINE void sort_tile(const Env *e, local Shared *m, global Plan *plan, Tile t, uint tile, Offsets *offsets) {
  keys_t keys[ITEMS_PER_THREAD];
  LOAD_SHARE(keys, keys)
  clear_counters(&m->room.counters);
  group_sync();
  const bool whole = t.count == TILE;
  SPECIALISED(whole, count_share(whole, e, m, t, keys))
  group_sync();

  uint counts[OWNED], starts[OWNED];
  EACH_OWNED_DIGIT {
    counts[slot] = total_count(&m->room.counters, digit);
    announce_count(plan, t, tile, digit, counts[slot]);
  }
  place_digits(e, &m->room.counters, &m->scan, counts, starts);

  Ranks ranks = {{0}, {0}};
#if PTX
  // Keeping every digit from the count takes more registers than finding them again. The move hides that the pass is
  // the same from the compiler, and leaves the choice to the assembler. For narrow keys alone the assembler chooses
  // to spill, so there a factor of 1 hides it from both.
  if (!HAS_VALUES && KEY_BITS <= 32)
    t.pass *= get_num_groups(1);
  else
    asm volatile("mov.b32 %0, %0;" : "+r"(t.pass));
  SPECIALISED(whole, stage_keys(whole, e, m, t, keys, &ranks))
#else
  // The portable ranking has barriers, which must not stand in a branch.
  stage_keys(false, e, m, t, keys, &ranks);
#endif
#if RANKS_FIRST
  group_sync();
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) STAGE(keys, 0);
#endif
  // The values' loads start as soon as the keys have freed their registers.
#if HAS_VALUES
  values_t values[ITEMS_PER_THREAD];
#if ROUNDS == 1
  LOAD_SHARE(values, values)
#endif
#endif
  EACH_OWNED_DIGIT m->shift[digit] = digit_offset(plan, t, tile, offsets, slot, counts[slot]) - starts[slot];
  group_sync();
  WRITE_ROUND(write_key, 0)
#if ROUNDS == 2
  group_sync();
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) STAGE(keys, 1);
#if HAS_VALUES
  LOAD_SHARE(values, values)
#endif
  group_sync();
  WRITE_ROUND(write_key, 1)
#endif

#if HAS_VALUES
  group_sync();
  EACH_ELEMENT(ranked_held(t), STAGE(values, 0))
  group_sync();
  WRITE_ROUND(write_value, 0)
#if ROUNDS == 2
  group_sync();
  EACH_ELEMENT(ranked_held(t), STAGE(values, 1))
  group_sync();
  WRITE_ROUND(write_value, 1)
#endif
#endif
}

// Each work-group sorts `span` consecutive elements, which with ONE_PASS is one tile.
GROUP_KERNEL sort_pass(ENV_PARAMS global uchar *plans, global const Segment *table, uint slot_bits, ulong n,
                       ulong span, uint pass) {
  OPEN_ENV;
  local Shared m;
#if ONE_PASS
  span = TILE; // so that no division is left
#endif
  const Share s = own_share(table, slot_bits, n, span);
  if (SEGMENTED && s.start == s.end)
    return;
  global Plan *plan = plan_of(plans, s, span);
  const uint moving = plan->moving;
  const bool moves = moving >> pass & 1;
#if ONE_PASS
  if (!moves)
    return;
#endif
  Tile t = {pass, in_spare_before(moving, pass)};
  Offsets offsets;
  const uint number = open_offsets(&m, plan, pass, s, &offsets);
#if ONE_PASS
  t.first = s.start + (ulong)number * TILE;
  t.count = span_length(t.first, TILE, s.end);
  sort_tile(e, &m, plan, t, number, &offsets);
  end_together();
#else
  const ulong end = moves ? min(s.start + (number + 1) * span, s.end) : 0;
  for (t.first = s.start + number * span; t.first < end; t.first += TILE) {
    t.count = span_length(t.first, TILE, s.end);
    sort_tile(e, &m, plan, t, number, &offsets);
  }
#if SEGMENTED
  end_together();
#endif
#endif
}
