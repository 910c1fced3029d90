// out[i] = in[i], where either has rows. A batch is loaded whole and then stored, each a row at a time.

#include "axis/cpu_loads.cl"
#include "chunk/streams.cl"

GROUP_KERNEL copy_rows(ENV_PARAMS ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  ulong aligned = start;
  const bool wide = STREAMS && find_first_vector(e, &aligned, end);
  for (ulong i = start, count; i < end; i += count) {
    count = i < aligned ? aligned - i : min(end - i, (ulong)STAGE_LENGTH);
    in_t x[STAGE_LENGTH];
    fetch_span(e, i + PAGE_AHEAD, count);
    EACH_LOAD(i, count, x[k] = loaded)
#if out_IS_STAGED
    out_store_span(e, i, count, x);
#else
    if (wide && count == STAGE_LENGTH)
      for (ulong k = 0; k < STAGE_LENGTH; k += VECTOR_WIDTH)
        out_store_vector(e, i + k, x + k);
    else
      for (ulong k = 0; k < count; k++)
        out_store(e, i + k, x[k]);
#endif
  }
  end_streams();
}
