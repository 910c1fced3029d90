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
  return place + keep(e, x);
}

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
      UNROLL for (int k = 0; k < STEP; k++) place = offer(e, place, i + k);
    for (; i < last; i++)
      place = offer(e, place, i);
  }
}
