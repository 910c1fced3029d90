#define LANES 4
#define BATCH LANES

// All loads come first: the compiler cannot move one above a store that might alias it.
INLINE void move_batch(const Env *e, const ulong *sources, ulong i, ulong end) {
  in_t x[BATCH];
  UNROLL for (int k = 0; k < BATCH; k++) x[k] = in_load(e, sources[k]);
  UNROLL for (int k = 0; k < BATCH; k++) if (i + k * GROUP < end) out_store(e, i + k * GROUP, x[k]);
}

#include "random/shuffle/common.cl"
