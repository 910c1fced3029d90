// Blocks of keys are tested in loops that vectorise, and most are then skipped.
//
// The first k keys of a stable sort all lie in the k pages whose least keys come first. So for a low rank, one
// pass makes a shortlist of pages, and the others read only those.

#include "chunk/chunk.cl"
#include "radix_select/common.cl"
#include "chunk/bisect.cl"

#define BLOCK 128
// Equal neighbours go to different tables, and do not wait for each other's stores.
#define COPIES 2
#define FIRST_CEILING_AFTER (1 << 14)

// The narrowest type of a radix, so that a vector register holds more of them.
#if KEY_BITS == 8
typedef uchar narrow_t;
#elif KEY_BITS == 16
typedef ushort narrow_t;
#else
typedef radix_t narrow_t;
#endif

INLINE radix_t radix_at(const Env *e, ulong i) { return radix_of(e, keys_load(e, i)); }

GROUP_KERNEL find_page_minima(ENV_PARAMS global radix_t *least, ulong n, ulong span, uint page_bits) {
  OPEN_ENV;
  OPEN_CHUNK;
  for (ulong first = start; first < end; first += 1u << page_bits) {
    const ulong stop = first + span_length(first, 1u << page_bits, end);
    narrow_t low = ALL_BITS;
    for (ulong i = first; i < stop; i++) {
      const narrow_t radix = radix_at(e, i);
      low = radix < low ? radix : low;
    }
    least[first >> page_bits] = low;
  }
}

GROUP_KERNEL choose_pages(ENV_PARAMS global const radix_t *least, uint pages, global uint *chosen,
                          uint listed) {
  const radix_t last = radix_of_rank(least, pages, listed - 1);
  uint ties = listed - count_below(least, pages, last);
  for (uint page = 0; page < pages; page++) {
    if (least[page] > last || (least[page] == last && !ties))
      continue;
    ties -= least[page] == last;
    *chosen++ = page;
  }
}

typedef struct {
  ulong first, stop;
} Block;

// Where block i of the shortlist lies in `keys`. If `chosen` is null, the shortlist is all `length` keys.
INLINE Block block_at(ulong i, global const uint *chosen, uint page_bits, ulong length) {
  const ulong first = chosen ? ((ulong)chosen[i >> page_bits] << page_bits) + (i & (1u << page_bits) - 1) : i;
  return (Block){min(first, length), min(first + BLOCK, length)};
}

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
GROUP_KERNEL count_digits(ENV_PARAMS global Choice *choice, ulong n, ulong span, uint shift, ulong rank,
                          global const uint *chosen, uint page_bits, ulong length) {
  OPEN_ENV;
  OPEN_CHUNK;
  if (choice->done)
    return;
  const radix_t low = choice->prefix, open_bits = ~choice->mask, lower_bits = ((radix_t)1 << shift) - 1;
  radix_t width = open_bits;
  uint counts[COPIES][DIGITS];
  for (int copy = 0; copy < COPIES; copy++)
    CLEAR_TABLE(counts[copy], DIGITS);
  for (ulong first = start, review = FIRST_CEILING_AFTER; first < end; first += BLOCK) {
    if (first - start == review) {
      width = ((radix_t)find_ceiling(counts, rank - choice->below) << shift | lower_bits) & open_bits;
      review *= 2;
    }
    const Block block = block_at(first, chosen, page_bits, length);
    count_block(e, counts, block.first, block.stop - block.first, low, width, shift);
  }
  for (uint digit = 0; digit < DIGITS; digit++)
    if (total_of(counts, digit))
      tally(&choice->counts[digit], total_of(counts, digit));
}

INLINE Sides count_sides_of(const Env *e, radix_t prefix, radix_t mask, Block block) {
  uint below = 0, equal = 0;
  for (ulong i = block.first; i < block.stop; i++) {
    const radix_t digits = radix_at(e, i) & mask;
    below += digits < prefix;
    equal += digits == prefix;
  }
  return (Sides){below, equal};
}

INLINE Sides add_sides(Sides a, Sides b) { return (Sides){a.below + b.below, a.equal + b.equal}; }

GROUP_KERNEL count_sides(ENV_PARAMS global const Choice *choice, global Sides *sides, ulong n, ulong span,
                         global const uint *chosen, uint page_bits, ulong length) {
  OPEN_ENV;
  OPEN_CHUNK;
  const radix_t prefix = choice->prefix, mask = choice->mask;
  Sides total = {0, 0};
  for (ulong first = start; first < end; first += BLOCK)
    total = add_sides(total, count_sides_of(e, prefix, mask, block_at(first, chosen, page_bits, length)));
  sides[CHUNK] = total;
}

GROUP_KERNEL split(ENV_PARAMS global const Choice *choice, global const Sides *sides, ulong n, ulong span,
                   ulong room, global const uint *chosen, uint page_bits, ulong length) {
  OPEN_ENV;
  OPEN_CHUNK;
  const radix_t prefix = choice->prefix, mask = choice->mask;
  Sides earlier = {0, 0};
  for (uint chunk = 0; chunk < CHUNK; chunk++)
    earlier = add_sides(earlier, sides[chunk]);
  const index_t zero = hidden_zero();
  Places next = first_places(choice, earlier, start);

  for (ulong first = start; first < end; first += BLOCK) {
    const Block block = block_at(first, chosen, page_bits, length);
    if (next.above >= room) {
      const Sides found = count_sides_of(e, prefix, mask, block);
      if (!found.below && (!found.equal || next.equal >= room))
        continue;
    }
    for (ulong i = block.first; i < block.stop; i++) {
      const radix_t digits = radix_at(e, i) & mask;
      const index_t place = take_place(&next, digits < prefix, digits == prefix, zero);
      if (place < room)
        out_store(e, place, carried_load(e, i));
    }
  }
}
