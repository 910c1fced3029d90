// Each chunk is folded by `op`, then the chunks' totals. `init` is a one-element range, used if HAS_INIT.

#include "chunk/chunk.cl"
#include "chunk/fold.cl"

INLINE void finish(const Env *e, item_t total) {
  out_store(e, 0, HAS_INIT ? op(e, init_load(e, 0), total) : total);
}

GROUP_KERNEL reduce(ENV_PARAMS global item_t *totals, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  const item_t total = fold_span(e, start, end);
  if (span >= n)
    finish(e, total);
  else
    totals[CHUNK] = total;
}

GROUP_KERNEL reduce_totals(ENV_PARAMS global const item_t *totals, uint count) {
  OPEN_ENV;
  finish(e, fold_totals(e, totals, count));
}

#include "associativity/whole.cl"
