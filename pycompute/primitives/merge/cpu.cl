// Merges `x` and `y` into `out`, stably.

#include "chunk/chunk.cl"
#include "merging/two_inputs.cl"
#include "chunk/merge_runs.cl"

// The order of this many elements is checked after their merge, which leaves them in the core's cache.
#define BLOCK ((1 << 19) / sizeof(element_t))

GROUP_KERNEL merge_chunks(ENV_PARAMS ulong n, ulong span, ulong x_length) {
  OPEN_ENV;
  range_runs rest = chunk_of(e, false, both_inputs(n, x_length), span, CHUNK * span);
#ifdef UNSORTED
  for (ulong length; (length = rest.x_end - rest.x + rest.y_end - rest.y);) {
    const range_cut cut = range_merge_path(e, false, rest, min(length, (ulong)BLOCK));
    const range_runs block = {rest.x, cut.x, rest.y, cut.y};
    merge_span(false, e, block, 0);
    require_sorted(e, block);
    rest.x = cut.x;
    rest.y = cut.y;
  }
#else
  merge_span(false, e, rest, 0);
#endif
}
