// Folds a span of `in` by `op`, in order. LANES is 8 if `op` adds floats of the vector type LANES_TYPE.
//
// The span is read as four streams at once. One stream leaves a core short of memory bandwidth, and a
// single chain of `op` leaves it waiting on latency.

typedef in_t item_t;

#include "chunk/cascade.cl"

#define FOLD_STREAMS 4
// The first element of a block starts its sum, and leaves a whole number of vectors.
#define FOLD_BLOCK (LANES > 1 ? 512 : INEXACT ? 64 : 4097)
#define EACH_STREAM UNROLL for (int s = 0; s < FOLD_STREAMS; s++)

#if LANES > 1

// Compilers vectorise integer folds themselves, but may not reorder a float sum. They vectorise a view's
// function reliably only in a loop that is not unrolled first. PoCL needs telling to do it in one step.
INLINE void add_lanes(const Env *e, ulong first, LANES_TYPE *even, LANES_TYPE *odd) {
  union {
    item_t each[2 * LANES];
    LANES_TYPE lanes[2];
  } x;
  CLANG_PRAGMA("clang loop vectorize_width(8) interleave_count(2)")
  _Pragma("unroll 1") for (ulong k = 0; k < 2 * LANES; k++) x.each[k] = in_load(e, first + k);
  *even += x.lanes[0];
  *odd += x.lanes[1];
}

INLINE void fold_blocks(const Env *e, ulong first, ulong apart, item_t totals[FOLD_STREAMS]) {
  LANES_TYPE even[FOLD_STREAMS], odd[FOLD_STREAMS];
  EACH_STREAM even[s] = odd[s] = (item_t)-0.0f;
  for (ulong i = first; i < first + FOLD_BLOCK; i += 2 * LANES)
    EACH_STREAM add_lanes(e, i + s * apart, even + s, odd + s);
  EACH_STREAM {
    LANES_TYPE sum = even[s] + odd[s];
    sum.lo += sum.hi;
    sum.s01 += sum.s23;
    totals[s] = sum.s0 + sum.s1;
  }
}

#else

// A block of integers of 1 or 2 bytes sums within 32 bits, of which a vector holds more.
#if NARROW_TERMS
typedef int partial_t;
#else
typedef item_t partial_t;
#endif

INLINE void fold_blocks(const Env *e, ulong first, ulong apart, item_t totals[FOLD_STREAMS]) {
  partial_t sums[FOLD_STREAMS];
  EACH_STREAM sums[s] = in_load(e, first + s * apart);
  for (ulong i = first + 1; i < first + FOLD_BLOCK; i++)
    EACH_STREAM sums[s] = op(e, sums[s], in_load(e, i + s * apart));
  EACH_STREAM totals[s] = sums[s];
}

#endif

INLINE item_t fold_span(const Env *e, ulong start, ulong end) {
  Cascade streams[FOLD_STREAMS], all;
  cascade_clear(&all);
  // An odd number of blocks keeps the streams out of each other's cache sets.
  const ulong blocks = (end - start) / (FOLD_STREAMS * FOLD_BLOCK);
  const ulong apart = (blocks - (blocks && blocks % 2 == 0)) * FOLD_BLOCK;
  if (apart) {
    EACH_STREAM cascade_clear(streams + s);
    for (ulong i = start; i < start + apart; i += FOLD_BLOCK) {
      item_t totals[FOLD_STREAMS];
      fold_blocks(e, i, apart, totals);
      EACH_STREAM cascade_add(e, streams + s, totals[s]);
    }
    EACH_STREAM cascade_add(e, &all, cascade_total(e, streams + s));
  }

  Cascade rest;
  cascade_clear(&rest);
  for (ulong i = start + FOLD_STREAMS * apart; i < end;) {
    const ulong stop = INEXACT ? min(i + 16, end) : end;
    item_t total = in_load(e, i);
    while (++i < stop)
      total = op(e, total, in_load(e, i));
    cascade_add(e, &rest, total);
  }
  if (rest.count)
    cascade_add(e, &all, cascade_total(e, &rest));
  return cascade_total(e, &all);
}

// The first `count` chunks' totals, folded.
INLINE item_t fold_totals(const Env *e, global const item_t *totals, uint count) {
  Cascade all;
  cascade_clear(&all);
  for (uint chunk = 0; chunk < count; chunk++)
    cascade_add(e, &all, totals[chunk]);
  return cascade_total(e, &all);
}
