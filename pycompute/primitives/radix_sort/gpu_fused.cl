// The whole sort in one launch, for an input so short that a launch takes about as long as a pass. Building such a sort
// takes as long as thousands of calls, so few loops are unrolled.
//
// Tickets run through the tiles of one phase after another. Phase 0 counts the digits of all passes, and each later one
// moves the data once. A tile waits only for tiles with earlier tickets, whose work-groups are known to be running.

#define QUADS DIVIDE_UP(ITEMS_PER_THREAD, 4)
#define EACH_HELD UNROLL for (uint k = 0; k < ITEMS_PER_THREAD; k++)
#define COUNTER_ROWS (WARPS > PASSES ? WARPS : PASSES)

// `progress` counts the finished tiles above a bit for each pass that changes the order, so one load gives both.
#define FINISHED_TILE 256

// Zero at the start. A row of DIGITS words for each tile follows it, and then MOST_MOVES rows for each block of tiles.
typedef struct {
  uint counts[8 * DIGITS]; // of the whole input, for each pass
  uint tickets[32]; // only the first, on a cache line of its own
  uint progress, unused[31];
} State;

typedef struct {
  union {
    Counters counters;
    uint counts[COUNTER_ROWS * DIGITS];
    keys_t keys[TILE];
#if HAS_VALUES
    values_t values[TILE];
#endif
  } room;
#if HAS_VALUES
  uchar digits[TILE]; // of the staged keys
#endif
  uint shift[DIGITS]; // from a key's place in `room` to its place in the output
  GroupScan scan;
  uint ticket, moving;
} Shared;

typedef struct {
  uint phase, pass, number, tiles, first, count;
  bool from_spare;
} Tile;

#if PTX
#define load_word load_shared_uint
#define store_word store_shared_uint
#else
#define load_word(address) atomic_add(address, 0)
#define store_word atomic_xchg
#endif

// These two make a phase's stores visible to the next. So they need PTX even where a work-group is too small for the
// warps' code. OpenCL 1.2 has no such ordering, and the second form only lets the tests run on a CPU.
#if TAKES_PTX

INLINE void report_tile(global State *state) {
  asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(&state->progress), "r"(FINISHED_TILE) : "memory");
}

INLINE uint read_progress(global State *state) {
  uint progress;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(progress) : "l"(&state->progress) : "memory");
  return progress;
}

#else

INLINE void report_tile(global State *state) { atomic_add(&state->progress, FINISHED_TILE); }
INLINE uint read_progress(global State *state) { return load_word(&state->progress); }

#endif

// An odd number of moves would end in the spares, so the last pass then runs twice, the second time as a copy.
INLINE uint pass_of_phase(uint moving, uint phase) {
  ROLLED for (; phase > 1 && popcount(moving) > 1; phase--) moving &= moving - 1;
  return phase ? lowest_bit(moving) : 0;
}

// Reports the work-group's last tile if it `had_tile`, and waits until the phases before the next one have finished.
// Returns false if no tile is left. Contains barriers.
INLINE bool next_tile(local Shared *m, global State *state, uint n, bool had_tile, Tile *t) {
  const uint tiles = DIVIDE_UP(n, TILE);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  ROLLED for (uint k = ITEM; k < COUNTER_ROWS * DIGITS; k += GROUP) m->room.counts[k] = 0;
  if (ITEM == 0) {
    const uint ticket = atomic_inc(state->tickets);
    if (had_tile)
      report_tile(state);
    uint progress = 0;
    while (progress < ticket / tiles * tiles * FINISHED_TILE)
      progress = read_progress(state);
    m->ticket = ticket;
    m->moving = progress % FINISHED_TILE;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  const uint phase = m->ticket / tiles, number = m->ticket % tiles, first = number * TILE;
  const bool from_spare = phase && phase % 2 == 0;
  *t = (Tile){phase, pass_of_phase(m->moving, phase), number, tiles, first, min(n - first, (uint)TILE), from_spare};
  return phase <= DIVIDE_UP(popcount(m->moving), 2) * 2;
}

// Places past the end repeat the last element, which spares a branch.
#define LOAD_HELD(range)                                                                                               \
  EACH_HELD {                                                                                                          \
    const uint i = t.first + min(ranked_first() + k * ranked_step(), t.count - 1);                                     \
    range[k] = t.from_spare ? spare_##range##_load(e, i) : range##_load(e, i);                                         \
  }

// Phase 0 has a row of counters for each pass, and the others one for each warp. They leave the digits in `quads`, four
// to a word. Places past the end take the last digit, so they rank after every key.
INLINE void count_tile(const Env *e, local Shared *m, Tile t, keys_t keys[ITEMS_PER_THREAD], uint quads[QUADS]) {
  ROLLED do {
    local uint *row = m->room.counts + (t.phase ? LOGICAL_WARP_ID : t.pass) * DIGITS;
    EACH_HELD {
      const uint digit = ranked_first() + k * ranked_step() < t.count ? digit_of(e, keys[k], t.pass) : DIGITS - 1;
      atomic_inc(row + digit);
      quads[k / 4] = k % 4 ? quads[k / 4] | digit << k % 4 * 8 : digit;
    }
  } while (!t.phase && ++t.pass < PASSES);
}

// A pass changes the order unless all keys have the digit of the first.
INLINE void tally_tile(const Env *e, local Shared *m, global State *state, Tile t) {
  const keys_t first_key = keys_load(e, 0);
  ROLLED for (uint k = ITEM; k < PASSES * DIGITS; k += GROUP) {
    const uint count = m->room.counts[k], pass = k / DIGITS, digit = k % DIGITS;
    if (count)
      atomic_add(&state->counts[k], count);
    if (digit == digit_of(e, first_key, pass) && count < (digit == DIGITS - 1 ? TILE : t.count))
      atomic_or(&state->progress, 1u << pass);
  }
}

// The tiles run nearly in step, so Onesweep's look-back would walk far. Instead each adds its counts to its block's,
// and then reads the earlier blocks and the earlier tiles of its own. A word's top byte says whether it is ready: it
// holds a tile's phase, or the number of a block's tiles that have added.
#define READY_SHIFT 24
#define READ_AT_ONCE 4

INLINE global uint *tile_row(global State *state, uint number) { return (global uint *)(state + 1) + number * DIGITS; }
INLINE uint row_of_block(Tile t, uint block) { return t.tiles + block * MOST_MOVES + t.phase - 1; }

INLINE void announce_count(global State *state, Tile t, uint digit, uint count) {
  store_word(tile_row(state, t.number) + digit, t.phase << READY_SHIFT | count);
  atomic_add(tile_row(state, row_of_block(t, t.number / BLOCK_TILES)) + digit, 1 << READY_SHIFT | count);
}

INLINE uint count_in_earlier_tiles(global State *state, Tile t, uint digit) {
  const uint blocks = t.number / BLOCK_TILES, rows = blocks + t.number % BLOCK_TILES;
  uint total = 0;
  ROLLED for (uint first = 0; first < rows;) {
    uint sum = 0, seen = 0;
    UNROLL for (uint k = 0; k < READ_AT_ONCE; k++) {
      const uint i = min(first + k, rows - 1), row = i < blocks ? row_of_block(t, i) : t.number - rows + i;
      const uint word = load_word(tile_row(state, row) + digit) ^ (i < blocks ? BLOCK_TILES : t.phase) << READY_SHIFT;
      sum += first + k < rows ? word : 0;
      seen |= word;
    }
    if (seen >> READY_SHIFT == 0) {
      total += sum;
      first += READ_AT_ONCE;
    }
  }
  return total;
}

// Registers have no run-time index, so each turn of the loop shifts both arrays along. A word holds two places.
INLINE void rank_tile(local Shared *m, uint quads[QUADS], uint places[2 * QUADS]) {
  ROLLED for (uint first = 0; first < ITEMS_PER_THREAD; first += 4) {
    uint found[4];
    UNROLL for (uint k = 0; k < 4; k++) {
      const bool is_held = k <= (ITEMS_PER_THREAD - 1) % 4 || first + k < ITEMS_PER_THREAD;
      found[k] = is_held ? take_place(&m->room.counters, quads[0] >> 8 * k & 0xFF) : 0;
    }
    UNROLL for (uint k = 1; k < QUADS; k++) quads[k - 1] = quads[k];
    UNROLL for (uint k = 2; k < 2 * QUADS; k++) places[k - 2] = places[k];
    places[2 * QUADS - 2] = found[0] | found[1] << 16;
    places[2 * QUADS - 1] = found[2] | found[3] << 16;
  }
}

// Sets `shift`, from where each digit `starts` in the tile and its `totals` in the whole input. Contains a barrier.
INLINE void find_shifts(const Env *e, local Shared *m, global State *state, Tile t, uint starts[OWNED],
                        uint totals[OWNED]) {
  uint start = first_owned_place(e, &m->scan, totals);
  EACH_OWNED_DIGIT {
    m->shift[digit] = start + count_in_earlier_tiles(state, t, digit) - starts[slot];
    start += totals[slot];
  }
}

#define STAGE_HELD(range) EACH_HELD m->room.range[places[k / 2] >> k % 2 * 16 & 0xFFFF] = range[k]
#define EACH_STAGED ROLLED for (uint place = ITEM; place < t.count; place += GROUP)
#define WRITE_STAGED(range, digit, x)                                                                                  \
  t.from_spare ? range##_store(e, m->shift[digit] + place, x) : spare_##range##_store(e, m->shift[digit] + place, x)

// Contains barriers.
INLINE void move_tile(const Env *e, local Shared *m, global State *state, Tile t, keys_t keys[ITEMS_PER_THREAD],
                      uint quads[QUADS]) {
  uint counts[OWNED], starts[OWNED], totals[OWNED], places[2 * QUADS] = {0};
  EACH_OWNED_DIGIT {
    totals[slot] = state->counts[t.pass * DIGITS + digit];
    counts[slot] = total_count(&m->room.counters, digit);
    announce_count(state, t, digit, counts[slot]);
  }
  place_digits(e, &m->room.counters, &m->scan, counts, starts);
  rank_tile(m, quads, places);
  group_sync();
  STAGE_HELD(keys);
#if HAS_VALUES
  values_t values[ITEMS_PER_THREAD];
  LOAD_HELD(values)
#endif
  find_shifts(e, m, state, t, starts, totals);
  group_sync();
  EACH_STAGED {
    const keys_t key = m->room.keys[place];
    const uint digit = digit_of(e, key, t.pass);
    WRITE_STAGED(keys, digit, key);
#if HAS_VALUES
    m->digits[place] = digit;
#endif
  }
#if HAS_VALUES
  group_sync();
  STAGE_HELD(values);
  group_sync();
  EACH_STAGED WRITE_STAGED(values, m->digits[place], m->room.values[place]);
#endif
}

// There must be no more work-groups than tiles, since each ends with a ticket of the phase that follows the last.
GROUP_KERNEL sort_fused(ENV_PARAMS global State *state, uint n) {
  OPEN_ENV;
  local Shared m;
  Tile t;
  for (bool had_tile = false; next_tile(&m, state, n, had_tile, &t); had_tile = true) {
    keys_t keys[ITEMS_PER_THREAD];
    uint quads[QUADS];
    LOAD_HELD(keys)
    count_tile(e, &m, t, keys, quads);
    group_sync();
    if (t.phase)
      move_tile(e, &m, state, t, keys, quads);
    else
      tally_tile(e, &m, state, t);
  }
  end_together();
}
