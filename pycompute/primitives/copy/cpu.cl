// out[i] = in[i]. Views make this every element-wise algorithm.

#include "chunk/chunk.cl"
#include "chunk/streams.cl"

#define BATCH (4 * VECTOR_WIDTH)

// Loading a batch before storing it lets the compiler vectorise without knowing that the two are apart. It does
// that reliably only for a loop that is not unrolled first.
INLINE void copy_batch(const Env *e, ulong first, bool wide) {
  in_t x[BATCH];
  _Pragma("unroll 1") for (ulong k = 0; k < BATCH; k++) x[k] = in_load(e, positive(first) + k);
  if (wide)
    UNROLL for (ulong k = 0; k < BATCH; k += VECTOR_WIDTH) out_store_vector(e, first + k, x + k);
  else
    _Pragma("unroll 1") for (ulong k = 0; k < BATCH; k++) out_store(e, first + k, x[k]);
}

GROUP_KERNEL copy(ENV_PARAMS ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  ulong i = start;
  const bool wide = find_first_vector(e, &i, end);
  for (ulong lead = start; lead < i; lead++)
    out_store(e, lead, in_load(e, lead));
#if ONLY_MOVES
  // With nothing to compute, a view's own vectors are quicker.
  for (; in_wide(e) && out_wide(e) && i + VECTOR_WIDTH <= end; i += VECTOR_WIDTH) {
    in_t x[VECTOR_WIDTH];
    in_load_vector(e, i, x);
    out_store_vector(e, i, x);
  }
#endif
  // With no memory to read, the plain loop vectorises as it is.
  const bool in_batches = STREAMS || !READS_NOTHING;
  while (i < end) {
    for (; in_batches && i && i + BATCH <= end; i += BATCH)
      copy_batch(e, i, wide);
    for (const ulong stop = in_batches ? min(i + BATCH, end) : end; i < stop; i++)
      out_store(e, i, in_load(e, i));
  }
  end_streams();
}
