// Folds `in` by `op` between each two `offsets`. A piece (see boundaries.cl) is a chunk, which writes the
// segments that lie within it. `join_spans` finishes those that cross an edge.

#include "boundaries.cl"
#include "chunks/chunk.cl"
#include "chunks/fold.cl"

// Longer segments repay the set-up of `fold_span`, and need its blocks where rounding matters.
#define SHORT_SEGMENT 64

typedef struct {
  item_t lead; // the fold before the chunk's first boundary, if there is an element there
  item_t open; // the fold since its last boundary, or of the whole chunk if it has none
} Summary;

// Kept out of line, so that the loop over short segments stays small. The copies of the environment
// let the compiler keep it in registers on both sides of the call.
__attribute__((noinline)) static void fold_long(const Env *e, ulong from, ulong to, item_t *total) {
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
  for (ulong boundary = first + 1; boundary < stop; boundary++) {
    const ulong to = offset_at(e, boundary);
    if (to > from)
      end_segment(e, boundary, fold_between(e, from, to));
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
