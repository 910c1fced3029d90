// Merges `x` and `y` into `out`, stably.

#include "chunk/chunk.cl"
#include "merging/two_inputs.cl"
#include "chunk/merge_runs.cl"

GROUP_KERNEL merge_chunks(ENV_PARAMS ulong n, ulong span, ulong x_length) {
  OPEN_ENV;
  OPEN_CHUNK;
  merge_span(false, e, both_inputs(n, x_length), start, end);
}
