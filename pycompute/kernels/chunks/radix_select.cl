// Blocks of keys are tested in loops that vectorise, and most are then skipped.

#include "chunks/chunk.cl"
#include "radix_select.cl"

#define BLOCK 128
// Equal neighbours go to different tables, and do not wait for each other's stores.
#define COPIES 2
#define FIRST_CEILING_AFTER (1 << 14)

INLINE radix_t radix_at(const Env *e, ulong i) { return radix_of(e, keys_load(e, i)); }

INLINE uint total_of(uint counts[COPIES][DIGITS], uint digit) {
  uint total = 0;
  UNROLL for (int copy = 0; copy < COPIES; copy++) total += counts[copy][digit];
  return total;
}

// The highest digit that may yet be chosen, since the keys counted so far reach `rank` by then.
INLINE uint find_ceiling(uint counts[COPIES][DIGITS], ulong rank) {
  uint digit = 0;
  for (ulong seen = total_of(counts, 0); seen <= rank && digit < DIGITS - 1;)
    seen += total_of(counts, ++digit);
  return digit;
}

// Counts the keys of a block that lie from `low` to `low + width`.
INLINE void count_block(const Env *e, uint counts[COPIES][DIGITS], ulong first, uint count, radix_t low,
                        radix_t width, uint shift) {
  uint digits[BLOCK], matches = 0;
  for (ulong k = 0; k < count; k++) {
    const radix_t radix = radix_at(e, first + k);
    digits[k] = digit_at(radix, shift) + (radix - low <= width ? 0 : DIGITS);
    matches += radix - low <= width;
  }
  if (matches && matches < count) {
    ulong kept = 0;
    _Pragma("unroll 4") for (ulong k = 0; k < count; k++) {
      const uint digit = digits[k];
      digits[kept] = digit;
      kept += 1 - digit / DIGITS;
    }
  }
  ulong k = 0;
  for (; k + COPIES <= matches; k += COPIES)
    UNROLL for (int copy = 0; copy < COPIES; copy++) counts[copy][digits[k + copy]]++;
  for (; k < matches; k++)
    counts[0][digits[k]]++;
}

// For a low rank the ceiling soon falls, and then few keys are counted at all.
GROUP_KERNEL count_digits(ENV_PARAMS global Choice *choice, ulong n, ulong span, uint shift, ulong rank) {
  OPEN_ENV;
  OPEN_CHUNK;
  if (choice->done)
    return;
  const radix_t low = choice->prefix, open_bits = ~choice->mask, lower_bits = ((radix_t)1 << shift) - 1;
  radix_t width = open_bits;
  uint counts[COPIES][DIGITS] = {{0}};
  for (ulong first = start, review = FIRST_CEILING_AFTER; first < end; first += BLOCK) {
    if (first - start == review) {
      width = ((radix_t)find_ceiling(counts, rank - choice->below) << shift | lower_bits) & open_bits;
      review *= 2;
    }
    count_block(e, counts, first, span_length(first, BLOCK, end), low, width, shift);
  }
  for (uint digit = 0; digit < DIGITS; digit++)
    if (total_of(counts, digit))
      tally(&choice->counts[digit], total_of(counts, digit));
}

INLINE Sides count_span(const Env *e, radix_t prefix, radix_t mask, ulong start, ulong end) {
  uint below = 0, equal = 0;
  for (ulong i = start; i < end; i++) {
    const radix_t chosen = radix_at(e, i) & mask;
    below += chosen < prefix;
    equal += chosen == prefix;
  }
  return (Sides){below, equal};
}

GROUP_KERNEL count_sides(ENV_PARAMS global const Choice *choice, global Sides *sides, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  sides[CHUNK] = count_span(e, choice->prefix, choice->mask, start, end);
}

GROUP_KERNEL split(ENV_PARAMS global const Choice *choice, global const Sides *sides, ulong n, ulong span,
                   ulong room) {
  OPEN_ENV;
  OPEN_CHUNK;
  const radix_t prefix = choice->prefix, mask = choice->mask;
  Sides earlier = {0, 0};
  for (uint chunk = 0; chunk < CHUNK; chunk++) {
    earlier.below += sides[chunk].below;
    earlier.equal += sides[chunk].equal;
  }
  const index_t zero = hidden_zero();
  Places next = first_places(choice, earlier, start);

  for (ulong first = start; first < end; first += BLOCK) {
    const ulong stop = min(first + BLOCK, end);
    if (next.above >= room) {
      const Sides block = count_span(e, prefix, mask, first, stop);
      if (!block.below && (!block.equal || next.equal >= room))
        continue;
    }
    for (ulong i = first; i < stop; i++) {
      const radix_t chosen = radix_at(e, i) & mask;
      const index_t place = take_place(&next, chosen < prefix, chosen == prefix, zero);
      if (place < room)
        out_store(e, place, carried_load(e, i));
    }
  }
}
