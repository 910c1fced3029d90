// Folds `values` by `op` over each run of `keys` that are the `same`.
// Writes each run's first key and its total, and their number to `length`.
//
// Each chunk writes the runs that lie within it. `join_chunks` finishes those that cross an edge.

typedef values_t item_t;

#include "chunk/cascade.cl"
#include "chunk/chunk.cl"

// Elements folded one by one before the cascade takes over, where rounding matters.
#define RUN_BLOCK 32
// Results are written this many at a time. Writing each between the reads is up to six times slower, depending on
// the addresses of the ranges.
#define HELD 16

typedef struct {
  ulong heads;   // runs that start in the chunk
  item_t lead;   // the fold before the first of them, if the chunk does not start with one
  item_t open;   // the fold since the last of them
} Summary;

INLINE bool counted(const Env *e, ulong i) { return !same(e, keys_load(e, i - 1), keys_load(e, i)); }

#include "reduce_by_key/cpu_count.cl"

INLINE bool is_head(const Env *e, ulong i) { return i == 0 || counted(e, i); }

GROUP_KERNEL count_heads(ENV_PARAMS global Summary *chunks, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  chunks[CHUNK].heads = is_head(e, start) + count_span(e, start + 1, end);
}

// Folds from `*next` up to the next head or `stop`, and leaves `*next` there.
INLINE item_t fold_block(const Env *e, ulong *next, ulong stop) {
  ulong i = *next;
  item_t total = values_load(e, i);
  while (++i < stop && !counted(e, i))
    total = op(e, total, values_load(e, i));
  *next = i;
  return total;
}

INLINE item_t fold_run(const Env *e, ulong *next, ulong end) {
  const ulong stop = INEXACT ? min(*next + RUN_BLOCK, end) : end;
  const item_t total = fold_block(e, next, stop);
  if (!INEXACT || *next < stop)
    return total;
  Cascade blocks;
  cascade_clear(&blocks);
  cascade_add(e, &blocks, total);
  while (*next < end && !counted(e, *next))
    cascade_add(e, &blocks, fold_block(e, next, min(*next + RUN_BLOCK, end)));
  return cascade_total(e, &blocks);
}

GROUP_KERNEL reduce_by_key(ENV_PARAMS global Summary *chunks, ulong n, ulong span,
                           global const ulong *needed, ulong capacity) {
  OPEN_ENV;
  OPEN_CHUNK;
  if (!output_fits(needed, capacity, n))
    return;
  ulong place = 0, i = start;
  for (uint chunk = 0; chunk < CHUNK; chunk++)
    place += chunks[chunk].heads;
  if (!is_head(e, start))
    chunks[CHUNK].lead = fold_run(e, &i, end);
  while (i < end) {
    keys_t keys[HELD];
    item_t totals[HELD];
    ulong count = 0;
    _Pragma("unroll 1") for (; count < HELD && i < end; count++) {
      FETCH(keys, i + PAGE_AHEAD);
      FETCH(values, i + PAGE_AHEAD);
      keys[count] = keys_load(e, i);
      totals[count] = fold_run(e, &i, end);
    }
    const ulong closed = count - (i == end);
    for (ulong k = 0; k < count; k++)
      unique_store(e, place + k, keys[k]);
    for (ulong k = 0; k < closed; k++)
      totals_store(e, place + k, totals[k]);
    if (closed < count)
      chunks[CHUNK].open = totals[closed];
    place += count;
  }
}

GROUP_KERNEL join_chunks(ENV_PARAMS global const Summary *chunks, ulong n, ulong span,
                         global const ulong *needed, ulong capacity) {
  OPEN_ENV;
  const bool fits = output_fits(needed, capacity, n);
  ulong heads = 0;
  Cascade open;
  for (ulong chunk = 0; chunk * span < n; heads += chunks[chunk++].heads) {
    if (!fits)
      continue;
    if (!is_head(e, chunk * span))
      cascade_add(e, &open, chunks[chunk].lead);
    if (chunks[chunk].heads) {
      if (heads)
        totals_store(e, heads - 1, cascade_total(e, &open));
      cascade_clear(&open);
      cascade_add(e, &open, chunks[chunk].open);
    }
  }
  if (fits)
    totals_store(e, heads - 1, cascade_total(e, &open));
  length_store(e, 0, heads);
}

#include "reduce_by_key/operator_check.cl"
