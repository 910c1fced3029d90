// Merges `x` and `y` into `out`, stably.

#include "chunk/chunk.cl"
#include "merging/two_inputs.cl"
#include "chunk/merge_runs.cl"

GROUP_KERNEL merge_chunks(ENV_PARAMS ulong n, ulong span, ulong x_length) {
  OPEN_ENV;
  merge_span(false, e, chunk_of(e, false, both_inputs(n, x_length), span, CHUNK * span), 0);
}
