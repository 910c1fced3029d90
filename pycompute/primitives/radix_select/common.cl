// Radix selection. From the top digit down, the keys that share the digits chosen so far are counted by their
// next digit, and the digit that holds the wanted rank is chosen. Then `carried` is split stably into `out`:
// the elements whose keys lie below the chosen digits, those that have them, and those above, as far as there
// is room.

#include "group/clear.cl"
#include "group/tally.cl"
#include "hidden_zero.cl"
#include "radix_sort/key.cl"

#define DIGITS (1 << DIGIT_BITS)

// All zeros at the start.
typedef struct {
  ulong prefix, mask; // the chosen digits, and the bits that they take
  ulong below, equal; // how many keys lie below them, and how many have them
  ulong done, unused[3];
  index_t counts[DIGITS];
} Choice;

typedef struct {
  index_t below, equal;
} Sides;

INLINE uint digit_at(radix_t radix, uint shift) { return radix >> shift & (DIGITS - 1); }

// `choose` scans the work-items' `shares` of the counts in blocks of this many, whose totals are the `sums`.
#define SUMMED_SHARES 16

typedef struct {
  index_t shares[GROUP], sums[DIVIDE_UP(GROUP, SUMMED_SHARES)];
} Choosing;

// The search ends early at a single key, or when `enough` elements of the split are sure to hold the rank.
// Contains barriers.
INLINE void choose(local Choosing *m, global Choice *choice, uint shift, ulong rank, ulong enough) {
  const uint each = DIVIDE_UP(DIGITS, GROUP), start = ITEM * each, end = min(start + each, (uint)DIGITS);
  const bool done = choice->done;
  ulong below = choice->below;
  index_t share = 0;
  for (uint digit = start; digit < end; digit++)
    share += choice->counts[digit];
  m->shares[ITEM] = share;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  index_t before = 0;
  _Pragma("unroll 1") for (uint k = ITEM - ITEM % SUMMED_SHARES; k < ITEM; k++)
    before += m->shares[k];
  if (ITEM % SUMMED_SHARES == SUMMED_SHARES - 1)
    m->sums[ITEM / SUMMED_SHARES] = before + share;
  group_sync();
  below += before;
  _Pragma("unroll 1") for (uint k = 0; k < ITEM / SUMMED_SHARES; k++)
    below += m->sums[k];

  if (!done && below <= rank && rank < below + share) {
    uint digit = start;
    while (below + choice->counts[digit] <= rank)
      below += choice->counts[digit++];
    const ulong equal = choice->counts[digit];
    choice->prefix |= (ulong)digit << shift;
    choice->mask = ~(ulong)0 << shift;
    choice->below = below;
    choice->equal = equal;
    choice->done = equal == 1 || below + equal <= enough;
  }
  for (uint digit = start; digit < end; digit++)
    choice->counts[digit] = 0;
}

GROUP_KERNEL choose_digit(ENV_PARAMS global Choice *choice, uint shift, ulong rank, ulong enough) {
  local Choosing m;
  choose(&m, choice, shift, rank, enough);
}

typedef struct {
  index_t below, equal, above;
} Places;

// Where the three parts of a span go, given what `earlier` spans hold.
INLINE Places first_places(global const Choice *choice, Sides earlier, ulong start) {
  const index_t equal = choice->below, above = equal + choice->equal;
  return (Places){earlier.below, equal + earlier.equal, above + start - earlier.below - earlier.equal};
}

// Returns the next place of a key's part, and moves that part on. Equal keys tend to be rare or to be most.
INLINE index_t take_place(Places *next, bool below, bool equal, index_t zero) {
  if (equal)
    return next->equal++;
  const index_t is_below = zero - below, place = next->above ^ ((next->above ^ next->below) & is_below);
  next->below -= is_below;
  next->above += 1 + is_below;
  return place;
}
