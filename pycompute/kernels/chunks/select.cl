// Writes `pick(x)` for each element x of `in` where `keep(x)`, in order, and their number to `length`.

#include "chunks/chunk.cl"

INLINE bool counted(const Env *e, ulong i) { return keep(e, in_load(e, i)); }

#include "chunks/count.cl"

#define STEP 8

GROUP_KERNEL count_kept(ENV_PARAMS global ulong *counts, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  counts[CHUNK] = count_span(e, start, end);
}

// Stores without asking, and moves on only if the element is kept: there is no branch to mispredict.
INLINE ulong offer(const Env *e, ulong place, ulong i) {
  const in_t x = in_load(e, i);
  out_store(e, place, pick(e, x));
  return place + (keep(e, x) != 0);
}

#if HOST_COMPILER && CONTIGUOUS_WORDS

// For each set of marks, the lanes of the kept elements in order, four bits to a lane.
#define LANE(marks, lane) (((marks) >> lane & 1) * lane << 4 * __builtin_popcount((marks) % (1 << lane)))
#define LANES_1(m) LANE(m, 1) | LANE(m, 2) | LANE(m, 3) | LANE(m, 4) | LANE(m, 5) | LANE(m, 6) | LANE(m, 7)
#define LANES_4(m) LANES_1(m), LANES_1(m + 1), LANES_1(m + 2), LANES_1(m + 3)
#define LANES_16(m) LANES_4(m), LANES_4(m + 4), LANES_4(m + 8), LANES_4(m + 12)
#define LANES_64(m) LANES_16(m), LANES_16(m + 16), LANES_16(m + 32), LANES_16(m + 48)
constant uint kept_lanes[256] = {LANES_64(0), LANES_64(64), LANES_64(128), LANES_64(192)};

typedef uint8 __attribute__((aligned(1))) unaligned_uint8;

// Compilers find their vector instructions only in this spelled-out form.
#define EIGHT(lane) (uint8)(lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7))
#define WORD(k) word_of(pick(e, x[k]))
#define MARK(k) (uint)(keep(e, x[k]) != 0)
#define PACKED(k) words[lanes.s##k]

INLINE uint word_of(out_t value) {
  const union { out_t value; uint word; } both = {value};
  return both.word;
}

// Packs a step in a vector register, so that it takes one store and not eight.
INLINE ulong offer_step(const Env *e, ulong place, ulong i) {
  in_t x[STEP];
  UNROLL for (int k = 0; k < STEP; k++) x[k] = in_load(e, i + k);
  const uint8 words = EIGHT(WORD), marks = -EIGHT(MARK) & (uint8)(1, 2, 4, 8, 16, 32, 64, 128);
  const uint4 four = marks.lo | marks.hi;
  const uint2 two = four.lo | four.hi;
  const uint all = two.x | two.y;
  const uint8 lanes = (uint8)kept_lanes[all] >> (uint8)(0, 4, 8, 12, 16, 20, 24, 28) & 7;
  *(global unaligned_uint8 *)out_address(e, place) = EIGHT(PACKED);
  return place + popcount(all);
}

#else

INLINE ulong offer_step(const Env *e, ulong place, ulong i) {
  UNROLL for (int k = 0; k < STEP; k++) place = offer(e, place, i + k);
  return place;
}

#endif

GROUP_KERNEL select_kept(ENV_PARAMS global const ulong *counts, ulong n, ulong span,
                         global const ulong *needed, ulong capacity) {
  OPEN_ENV;
  OPEN_CHUNK;
  ulong place = 0;
  for (uint chunk = 0; chunk < CHUNK; chunk++)
    place += counts[chunk];
  const ulong stop = place + counts[CHUNK];
  if (end == n)
    length_store(e, 0, stop);
  if (!output_fits(needed, capacity, n))
    return;

  // A batch keeps at most as many elements as it offers, so one no longer than the room left stays in bounds.
  for (ulong i = start; place < stop && i < end;) {
    const ulong last = i + min(stop - place, end - i);
    for (; i + STEP <= last; i += STEP)
      place = offer_step(e, place, i);
    for (; i < last; i++)
      place = offer(e, place, i);
  }
}
