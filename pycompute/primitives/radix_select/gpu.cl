// Every pass divides the keys into the same spans of whole tiles, and a work-group takes a span at a time.

#include "radix_select/common.cl"
#include "group/visit.cl"

// A tile has fewer than 2**16 elements, so its counts of keys below and equal share a word.
#define ONE_EQUAL 0x10000u
typedef uint item_t;
#define SUM_TYPE uint
INLINE item_t combine(const Env *e, item_t a, item_t b) { return a + b; }

#include "group/tile_scan.cl"

#define OPEN_SPAN                                                                                                      \
  const ulong start = number * span, end = min(start + span, n);                                                       \
  const radix_t prefix = choice->prefix, mask = choice->mask

// Contains a barrier.
INLINE void clear_counts(local uint *counts) {
  _Pragma("unroll 1") for (uint digit = ITEM; digit < DIGITS; digit += GROUP)
    counts[digit] = 0;
  group_sync();
}

// Contains a barrier.
INLINE void tally_counts(local const uint *counts, global Choice *choice) {
  group_sync();
  _Pragma("unroll 1") for (uint digit = ITEM; digit < DIGITS; digit += GROUP)
    if (counts[digit])
      tally(&choice->counts[digit], counts[digit]);
}

#include "radix_select/gpu_shortlist.cl"

INLINE void count_span(const Env *e, local uint *counts, global Choice *choice, uint number, ulong n, ulong span,
                       uint shift, global const Choice *bound, global const radix_t *minima) {
  OPEN_SPAN;
  const ulong stop = choice->done ? start : end;
  clear_counts(counts);
  VISIT_LISTED(key, start, stop, {
    const radix_t radix = radix_of(e, key);
    if ((radix & mask) == prefix)
      atomic_inc(&counts[digit_at(radix, shift)]);
  })
  tally_counts(counts, choice);
}

// Returns the sum of all work-items' counts.
INLINE Sides sum_sides(local Sides *shares, Sides own) {
  shares[ITEM] = own;
  _Pragma("unroll 1") for (uint apart = 1; apart < GROUP; apart *= 2) {
    group_sync();
    if (ITEM % (2 * apart) == 0 && ITEM + apart < GROUP) {
      shares[ITEM].below += shares[ITEM + apart].below;
      shares[ITEM].equal += shares[ITEM + apart].equal;
    }
  }
  group_sync();
  return shares[0];
}

INLINE void count_span_sides(const Env *e, local Sides *shares, global const Choice *choice, global Sides *sides,
                             uint number, ulong n, ulong span, global const Choice *bound,
                             global const radix_t *minima) {
  OPEN_SPAN;
  Sides own = {0, 0};
  VISIT_LISTED(key, start, end, {
    const radix_t chosen = radix_of(e, key) & mask;
    own.below += chosen < prefix;
    own.equal += chosen == prefix;
  })
  const Sides total = sum_sides(shares, own);
  if (ITEM == 0)
    sides[number] = total;
}

// Bit k of `marks[row]` says that key k of the vector lies below, and bit 16 + k that it is equal.
INLINE void mark_vectors(bool whole, const Env *e, local TileScan *m, uint marks[ROWS], ulong first, uint count,
                         radix_t prefix, radix_t mask) {
  keys_t keys[ROWS][VECTOR_WIDTH];
  LOAD_TILE(keys, keys, first, count, whole)
  UNROLL for (int row = 0; row < ROWS; row++) {
    marks[row] = 0;
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (whole || vector_start(row) + k < count) {
      const radix_t chosen = radix_of(e, keys[row][k]) & mask;
      marks[row] |= (chosen < prefix ? 1 : chosen == prefix ? ONE_EQUAL : 0) << k;
    }
    const uint below = popcount(marks[row] % ONE_EQUAL), equal = popcount(marks[row] / ONE_EQUAL);
    m->totals[vector_number(row)] = below + equal * ONE_EQUAL;
  }
}

// The places that follow `count` more keys, of which `sides` lie below or are equal.
INLINE Places places_after(Places places, item_t sides, uint count) {
  const uint below = sides % ONE_EQUAL, equal = sides / ONE_EQUAL;
  return (Places){places.below + below, places.equal + equal, places.above + count - below - equal};
}

INLINE void write_vector(const Env *e, Places next, uint marks, ulong first, ulong end, ulong room) {
  if (!marks && next.above >= room)
    return;
  // Unrolled, this takes over a hundred registers.
  _Pragma("unroll 1") for (int k = 0; k < VECTOR_WIDTH; k++) {
    const index_t place = take_place(&next, marks >> k & 1, marks >> k & ONE_EQUAL, hidden_zero());
    if (place < room && first + k < end)
      out_store(e, place, carried_load(e, first + k));
  }
}

INLINE void split_span(const Env *e, local TileScan *m, local Sides *shares, global const Choice *choice,
                       global const Sides *sides, uint number, ulong n, ulong span, ulong room,
                       global const Choice *bound, global const radix_t *minima) {
  OPEN_SPAN;
  Sides own = {0, 0};
  _Pragma("unroll 1") for (uint group = ITEM; group < number; group += GROUP) {
    own.below += sides[group].below;
    own.equal += sides[group].equal;
  }
  Places places = first_places(choice, sum_sides(shares, own), start);

  // Once ties have filled the room, only keys below them are left to write.
  const index_t below_end = places.below + sides[number].below;
  for (ulong first = start; first < end && (places.below < below_end || places.equal < room); first += TILE) {
    const uint count = span_length(first, TILE, end);
#if SHORTLIST
    // Such a tile is read only as far as it must fill the room.
    if (!is_listed(bound, minima, first)) {
      for (uint k = ITEM; k < count && (ulong)places.above + k < room; k += GROUP)
        out_store(e, places.above + k, carried_load(e, first + k));
      places.above += count;
      continue;
    }
#endif
    const bool whole = !SHORT && count == TILE && keys_wide(e);
    uint marks[ROWS];
    item_t before;
    SPECIALISED(whole, mark_vectors(whole, e, m, marks, first, count, prefix, mask))
    const item_t total = fold_vectors(e, m, ROWS * GROUP, &before);
    scan_vectors(e, m, ROWS * GROUP, before);
    group_sync();
    UNROLL for (int row = 0; row < ROWS; row++) {
      const item_t earlier = vector_number(row) ? m->totals[vector_number(row) - 1] : 0;
      const Places next = places_after(places, earlier, vector_start(row));
      write_vector(e, next, marks[row], first + vector_start(row), end, room);
    }
    places = places_after(places, total, count);
    group_sync();
  }
}

#if PTX

#define PASSES DIVIDE_UP(KEY_BITS, DIGIT_BITS)
// The phases are the passes over the minima, those over the keys, and then these two.
#define SIDES_PHASE (2 * PASSES)
#define SPLIT_PHASE (SIDES_PHASE + 1)

#include "group/phases.cl"

// `choice` is followed by the `bound` of a shortlist, and then by the phases' state. A search that ends early skips
// its remaining passes. `bounds` says whether to search the minima for `bound`; otherwise every tile is listed.
GROUP_KERNEL select_at_once(ENV_PARAMS global Choice *choice, global Sides *sides, ulong n, ulong span, ulong rank,
                            ulong room, global const radix_t *minima, uint bounds) {
  OPEN_ENV;
  local union {
    uint counts[DIGITS];
    Choosing choosing;
    struct {
      TileScan scan;
      Sides shares[GROUP];
    } splitting;
  } m;
  local uint word;
  global Choice *bound = choice + 1;
  global Phases *phases = (global Phases *)(bound + 1);
  const ulong tiles = DIVIDE_UP(n, TILE);
  const uint spans = get_num_groups(0);
  for (uint phase = bounds ? 0 : PASSES; phase < SPLIT_PHASE; phase = next_phase(&word, phases, phase)) {
    const bool of_minima = SHORTLIST && phase < PASSES;
    const uint tasks = of_minima ? DIVIDE_UP(tiles, TILE) : spans;
    const uint shift = sub_sat((uint)KEY_BITS, (phase % PASSES + 1) * DIGIT_BITS);
    for (uint task; (task = draw_task(&word, phases, phase)) < tasks;) {
      if (of_minima)
        count_span_minima(m.counts, bound, minima, task, tiles, shift);
      else if (phase < SIDES_PHASE)
        count_span(e, m.counts, choice, task, n, span, shift, bound, minima);
      else
        count_span_sides(e, m.splitting.shares, choice, sides, task, n, span, bound, minima);
      if (!end_task(&word, phases, phase, tasks))
        continue;
      global Choice *chosen = of_minima ? bound : choice;
      if (phase < SIDES_PHASE)
        choose(&m.choosing, chosen, shift, rank, of_minima ? 2 * (rank + 1) : room < n ? room : 0);
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      if (ITEM == 0)
        open_phase(phases, phase < SIDES_PHASE && chosen->done ? (phase / PASSES + 1) * PASSES : phase + 1);
      break;
    }
  }
  // Nothing waits for this phase, so it needs no counter.
  split_span(e, &m.splitting.scan, m.splitting.shares, choice, sides, get_group_id(0), n, span, room, bound, minima);
}

#else

GROUP_KERNEL count_minima(ENV_PARAMS global Choice *bound, global const radix_t *minima, ulong tiles, uint shift) {
  local uint counts[DIGITS];
  count_span_minima(counts, bound, minima, get_group_id(0), tiles, shift);
}

GROUP_KERNEL count_digits(ENV_PARAMS global Choice *choice, ulong n, ulong span, uint shift, ulong rank,
                          global const Choice *bound, global const radix_t *minima) {
  OPEN_ENV;
  local uint counts[DIGITS];
  count_span(e, counts, choice, get_group_id(0), n, span, shift, bound, minima);
}

GROUP_KERNEL count_sides(ENV_PARAMS global const Choice *choice, global Sides *sides, ulong n, ulong span,
                         global const Choice *bound, global const radix_t *minima) {
  OPEN_ENV;
  local Sides shares[GROUP];
  count_span_sides(e, shares, choice, sides, get_group_id(0), n, span, bound, minima);
}

GROUP_KERNEL split(ENV_PARAMS global const Choice *choice, global const Sides *sides, ulong n, ulong span,
                   ulong room, global const Choice *bound, global const radix_t *minima) {
  OPEN_ENV;
  local Sides shares[GROUP];
  local TileScan m;
  split_span(e, &m, shares, choice, sides, get_group_id(0), n, span, room, bound, minima);
}

#endif
