// Each work-group takes a span of whole tiles, the same one in every kernel.

#include "radix_select/common.cl"
#include "group/visit.cl"

// A tile has fewer than 2**16 elements, so its counts of keys below and equal share a word.
#define ONE_EQUAL 0x10000u
typedef uint item_t;
#define SUM_TYPE uint
INLINE item_t combine(const Env *e, item_t a, item_t b) { return a + b; }

#include "group/tile_scan.cl"

#define OPEN_SPAN                                                                                                      \
  const ulong start = get_group_id(0) * span, end = min(start + span, n);                                              \
  const radix_t prefix = choice->prefix, mask = choice->mask

// Contains a barrier.
INLINE void clear_counts(local uint *counts) {
  for (uint digit = ITEM; digit < DIGITS; digit += GROUP)
    counts[digit] = 0;
  group_sync();
}

// Contains a barrier.
INLINE void tally_counts(local const uint *counts, global Choice *choice) {
  group_sync();
  for (uint digit = ITEM; digit < DIGITS; digit += GROUP)
    if (counts[digit])
      tally(&choice->counts[digit], counts[digit]);
}

#include "radix_select/gpu_shortlist.cl"

GROUP_KERNEL count_digits(ENV_PARAMS global Choice *choice, ulong n, ulong span, uint shift, ulong rank,
                          global const Choice *bound, global const radix_t *minima) {
  OPEN_ENV;
  OPEN_SPAN;
  local uint counts[DIGITS];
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
  for (uint apart = 1; apart < GROUP; apart *= 2) {
    group_sync();
    if (ITEM % (2 * apart) == 0 && ITEM + apart < GROUP) {
      shares[ITEM].below += shares[ITEM + apart].below;
      shares[ITEM].equal += shares[ITEM + apart].equal;
    }
  }
  group_sync();
  return shares[0];
}

GROUP_KERNEL count_sides(ENV_PARAMS global const Choice *choice, global Sides *sides, ulong n, ulong span,
                         global const Choice *bound, global const radix_t *minima) {
  OPEN_ENV;
  OPEN_SPAN;
  local Sides shares[GROUP];
  Sides own = {0, 0};
  VISIT_LISTED(key, start, end, {
    const radix_t chosen = radix_of(e, key) & mask;
    own.below += chosen < prefix;
    own.equal += chosen == prefix;
  })
  const Sides total = sum_sides(shares, own);
  if (ITEM == 0)
    sides[get_group_id(0)] = total;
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

GROUP_KERNEL split(ENV_PARAMS global const Choice *choice, global const Sides *sides, ulong n, ulong span,
                   ulong room, global const Choice *bound, global const radix_t *minima) {
  OPEN_ENV;
  OPEN_SPAN;
  local Sides shares[GROUP];
  local TileScan m;
  Sides own = {0, 0};
  for (uint group = ITEM; group < get_group_id(0); group += GROUP) {
    own.below += sides[group].below;
    own.equal += sides[group].equal;
  }
  Places places = first_places(choice, sum_sides(shares, own), start);

  // Once ties have filled the room, only keys below them are left to write.
  const index_t below_end = places.below + sides[get_group_id(0)].below;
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
    const bool whole = count == TILE && keys_wide(e);
    uint marks[ROWS];
    item_t before;
    SPECIALISED(whole, mark_vectors(whole, e, &m, marks, first, count, prefix, mask))
    const item_t total = fold_vectors(e, &m, ROWS * GROUP, &before);
    scan_vectors(e, &m, ROWS * GROUP, before);
    group_sync();
    UNROLL for (int row = 0; row < ROWS; row++) {
      const item_t earlier = vector_number(row) ? m.totals[vector_number(row) - 1] : 0;
      const Places next = places_after(places, earlier, vector_start(row));
      write_vector(e, next, marks[row], first + vector_start(row), end, room);
    }
    places = places_after(places, total, count);
    group_sync();
  }
}
