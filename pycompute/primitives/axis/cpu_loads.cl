// The loop that loads consecutive elements of a view. Compilers vectorise the view's function reliably only in a
// loop that is not unrolled first. For VECTOR_CALLS, see `vectorises_calls_on_request` in opencl/quirks.py.

#include "chunk/chunk.cl"

#if VECTOR_CALLS
#undef CHUNK
#define CHUNK get_group_id(0)
#undef GROUP_KERNEL
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
#define EACH_LOAD(count)                                                                                   \
  _Pragma("clang loop vectorize(assume_safety) vectorize_width(16) unroll(disable)")                       \
  for (ulong k = 0; k < (count); k++)
#else
#define EACH_LOAD(count) _Pragma("unroll 1") for (ulong k = 0; k < (count); k++)
#endif

INLINE void fetch_span(const Env *e, ulong first, ulong count) {
  for (ulong k = 0; k < count; k += VECTOR_WIDTH)
    FETCH(in, first + k);
}
