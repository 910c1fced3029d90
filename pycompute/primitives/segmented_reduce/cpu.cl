// Folds `in` by `op` between each two `offsets`. A piece (see segmented_reduce/common.cl) is a chunk, which writes the
// segments that lie within it. `join_spans` finishes those that cross an edge.

#include "segmented_reduce/common.cl"
#include "chunk/chunk.cl"
#include "chunk/fold.cl"

// Longer segments repay the set-up of `fold_span`, and need its blocks where rounding matters.
#define SHORT_SEGMENT 64
// Where segments are shorter than this on average, reading beyond them is mostly waste.
#define SHORTEST_MEAN (sizeof(item_t) <= 4 ? 5 : 12)

typedef struct {
  item_t lead; // the fold before the chunk's first boundary, if there is an element there
  item_t open; // the fold since its last boundary, or of the whole chunk if it has none
} Summary;

// Kept out of line, so that the loop over short segments stays small. The copies of the environment
// let the compiler keep it in registers on both sides of the call.
OUT_OF_LINE void fold_long(const Env *e, ulong from, ulong to, item_t *total) {
  const Env own = *e;
  *total = fold_span(&own, from, to);
}

INLINE item_t fold_between(const Env *e, ulong from, ulong to) {
  if (to - from > SHORT_SEGMENT) {
    const Env copy = *e;
    item_t total;
    fold_long(&copy, from, to, &total);
    return total;
  }
  item_t total = in_load(e, from);
  while (++from < to)
    total = op(e, total, in_load(e, from));
  return total;
}

// Sums of 4 and 8 bytes have vector types. A view may cost too much to be read beyond a segment.
#if STORED_TERMS && (LANES > 1 || defined(SUM_TYPE))

#if LANES > 1
typedef LANES_TYPE lanes_t;
#else
#define PASTED(type, count) type##count
#define VECTOR_OF(type, count) PASTED(type, count)
typedef VECTOR_OF(SUM_TYPE, 8) lanes_t;
#endif

#define WINDOW 32

// A loop as long as the segment would end in a mispredicted branch, so this reads a whole window and masks the rest.
INLINE item_t sum_in_window(const Env *e, ulong from, uint length) {
  FETCH(in, from + PAGE_AHEAD);
  union {
    item_t each[WINDOW];
    lanes_t lanes[WINDOW / 8];
  } x;
  CLANG_PRAGMA("clang loop interleave_count(2)")
  _Pragma("unroll 1") for (ulong k = 0; k < WINDOW; k++) x.each[k] = in_load(e, from + k);
  const lanes_t nothing = (lanes_t)-0.0f, places = (lanes_t)(0, 1, 2, 3, 4, 5, 6, 7);
  lanes_t sum = nothing;
  UNROLL for (int k = 0; k < WINDOW / 8; k++)
    sum += places + (lanes_t)(8 * k) < (lanes_t)length ? x.lanes[k] : nothing;
  sum.lo += sum.hi;
  sum.s01 += sum.s23;
  return sum.s0 + sum.s1;
}

#endif

// Elements up to `readable` may be read.
INLINE item_t fold_segment(const Env *e, ulong from, ulong to, ulong readable) {
#ifdef WINDOW
  if (from + WINDOW <= readable && to - from <= WINDOW)
    return sum_in_window(e, from, to - from);
#endif
  return fold_between(e, from, to);
}

GROUP_KERNEL fold_segments(ENV_PARAMS global const ulong *owned, global Summary *chunks, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  if (faults_load(e, 0))
    return;
  const ulong first = owned[CHUNK], stop = owned[CHUNK + 1], last = owned[get_num_groups(0)] - 1;
  // Elements outside all segments are not read.
  if (stop == 0 || first > last)
    return;
  ulong from = first < stop ? offset_at(e, first) : start;
  if (first && from > start)
    chunks[CHUNK].lead = fold_between(e, start, from);
  const ulong within = first < stop ? offset_at(e, stop - 1) : from;
  const ulong readable = within - from >= SHORTEST_MEAN * (stop - first) ? within : 0;
  for (ulong boundary = first + 1; boundary < stop; boundary++) {
    const ulong to = offset_at(e, boundary);
    if (to > from)
      end_segment(e, boundary, fold_segment(e, from, to, readable));
    else
      end_empty_segment(e, boundary);
    from = to;
  }
  if (stop <= last)
    chunks[CHUNK].open = fold_between(e, from, end);
}

GROUP_KERNEL join_spans(ENV_PARAMS global const ulong *owned, global const Summary *chunks, ulong n,
                        ulong span) {
  OPEN_ENV;
  if (faults_load(e, 0))
    return;
  const ulong last = owned[DIVIDE_UP(n, span)] - 1;
  Cascade open;
  cascade_clear(&open);
  for (ulong chunk = 0; owned[chunk] <= last; chunk++) {
    const ulong first = owned[chunk], stop = owned[chunk + 1];
    if (first && first < stop) {
      if (offset_at(e, first) > chunk * span)
        cascade_add(e, &open, chunks[chunk].lead);
      end_segment(e, first, cascade_total(e, &open));
      cascade_clear(&open);
    }
    if (stop && stop <= last)
      cascade_add(e, &open, chunks[chunk].open);
  }
}

#include "segmented_reduce/operator_check.cl"
