// out[i] = in[i]. Views make this every element-wise algorithm.

#include "chunks/chunk.cl"

GROUP_KERNEL copy(ENV_PARAMS ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  ulong i = start;
  if (in_wide(e) && out_wide(e)) {
    for (; i + RUN <= end; i += RUN) {
      in_t x[RUN];
      in_load_run(e, i, x);
      out_store_run(e, i, x);
    }
  }
  // Loading a run before storing it lets the compiler vectorise without knowing that the two are apart.
  for (; i + RUN <= end; i += RUN) {
    in_t x[RUN];
    UNROLL for (int k = 0; k < RUN; k++) x[k] = in_load(e, i + k);
    UNROLL for (int k = 0; k < RUN; k++) out_store(e, i + k, x[k]);
  }
  for (; i < end; i++)
    out_store(e, i, in_load(e, i));
  end_streams();
}

// For drivers that vectorise a costly function only across work-items.
kernel void copy_each(ENV_PARAMS ulong n) {
  OPEN_ENV;
  const ulong i = get_global_id(0);
  if (i < n)
    out_store(e, i, in_load(e, i));
}
