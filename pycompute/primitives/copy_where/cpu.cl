// out[i] = in[i] where mask[i]. A branch on each flag would often be mispredicted, so the places of a batch
// are listed first.

#include "chunk/chunk.cl"
#include "chunk/marks.cl"

GROUP_KERNEL copy_where(ENV_PARAMS ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  uchar offsets[LISTED];
  for (ulong first = start; first < end; first += LISTED) {
    uchar *stop = offsets;
    LIST_OFFSETS(stop, span_length(first, LISTED, end), mask_load(e, first + offset));
    _Pragma("unroll 4") for (const uchar *next = offsets; next < stop; next++)
      out_store(e, first + *next, in_load(e, first + *next));
  }
}
