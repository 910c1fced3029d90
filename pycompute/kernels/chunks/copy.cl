// out[i] = in[i]. Views make this every element-wise algorithm.

#include "chunks/chunk.cl"

// Loading a run before storing it lets the compiler vectorise without knowing that the two are apart.
INLINE void copy_runs(bool wide_in, bool wide_out, const Env *e, ulong start, ulong end) {
  for (ulong i = start; i < end; i += RUN) {
    in_t x[RUN];
    if (wide_in)
      in_load_run(e, i, x);
    else
      UNROLL for (int k = 0; k < RUN; k++) x[k] = in_load(e, i + k);
    if (wide_out)
      out_store_run(e, i, x);
    else
      UNROLL for (int k = 0; k < RUN; k++) out_store(e, i + k, x[k]);
  }
}

GROUP_KERNEL copy(ENV_PARAMS ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  const bool wide_in = in_wide(e), wide_out = out_wide(e);
  const ulong last = end - (end - start) % RUN;
  if (wide_out) {
    SPECIALISED(wide_in, copy_runs(wide_in, true, e, start, last))
  } else {
    copy_runs(false, false, e, start, last);
  }
  for (ulong i = last; i < end; i++)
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
