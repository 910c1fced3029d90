// Blocks of keys are tested in loops that vectorise, and most are then skipped.

#include "chunks/chunk.cl"
#include "radix_select.cl"

#define BLOCK 64
// Equal neighbours go to different tables, and do not wait for each other's stores.
#define COPIES 4
// Keys without the chosen digits are counted past the end, where it costs no branch.
#define SPARE_DIGITS 16

INLINE radix_t radix_at(const Env *e, ulong i) { return radix_of(e, keys_load(e, i)); }

GROUP_KERNEL count_digits(ENV_PARAMS global Choice *choice, ulong n, ulong span, uint shift) {
  OPEN_ENV;
  OPEN_CHUNK;
  if (choice->done)
    return;
  const radix_t prefix = choice->prefix, mask = choice->mask;
  uint counts[COPIES][DIGITS + SPARE_DIGITS] = {{0}};
  ulong first = start;
  for (; first + BLOCK <= end; first += BLOCK) {
    uint digits[BLOCK], matches = 0;
    for (ulong k = 0; k < BLOCK; k++) {
      const radix_t radix = radix_at(e, first + k);
      const bool match = (radix & mask) == prefix;
      digits[k] = match ? digit_at(radix, shift) : DIGITS + (uint)k % SPARE_DIGITS;
      matches += match;
    }
    for (ulong k = 0; matches && k < BLOCK; k += COPIES)
      UNROLL for (int copy = 0; copy < COPIES; copy++) counts[copy][digits[k + copy]]++;
  }
  for (; first < end; first++)
    counts[0][digit_at(radix_at(e, first), shift)] += (radix_at(e, first) & mask) == prefix;

  for (uint digit = 0; digit < DIGITS; digit++) {
    uint total = 0;
    UNROLL for (int copy = 0; copy < COPIES; copy++) total += counts[copy][digit];
    if (total)
      tally(&choice->counts[digit], total);
  }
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
      const index_t place = take_place(&next, chosen < prefix, chosen == prefix);
      if (place < room)
        out_store(e, place, carried_load(e, i));
    }
  }
}
