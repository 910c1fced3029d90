#define LANES 16
#define BATCH 256

INLINE void move_batch(const Env *e, const ulong *sources, ulong i, ulong end) {
  const uint count = span_length(i, BATCH, end);
  for (uint k = 0; k < count; k++)
    out_store(e, i + k, in_load(e, sources[k]));
}

#include "random/shuffle/common.cl"
