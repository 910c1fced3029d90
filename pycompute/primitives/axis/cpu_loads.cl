// The loop that loads consecutive elements of a view. Compilers vectorise the view's function reliably only in a
// loop that is not unrolled first. For VECTOR_CALLS, see `vectorises_calls_on_request` in opencl/quirks.py.

#include "chunk/chunk.cl"

#if VECTOR_CALLS
#undef CHUNK
#define CHUNK get_group_id(0)
#undef GROUP_KERNEL
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
#define LOADING(count)                                                                                     \
  _Pragma("clang loop vectorize(assume_safety) vectorize_width(16) unroll(disable)")                       \
  for (ulong j = 0; j < (count); j++)
#else
#define LOADING(count) _Pragma("unroll 1") for (ulong j = 0; j < (count); j++)
#endif

// Runs a statement for each `k` below `count`, with `loaded` as element `first + k` of `in`.
#if in_IS_STAGED
#define EACH_LOAD(first, count, statement)                                                                       \
  for (ulong passed = 0, staged; passed < (count); passed += staged) {                                     \
    in_stage_t stage;                                                                                      \
    staged = in_stage(e, (first) + passed, min((ulong)(count) - passed, (ulong)STAGE_LENGTH), &stage);     \
    LOADING(staged) {                                                                                      \
      const ulong k = passed + j;                                                                          \
      const in_t loaded = in_staged(e, &stage, (first) + passed, j);                                       \
      statement;                                                                                           \
    }                                                                                                      \
  }
#else
#define EACH_LOAD(first, count, statement)                                                                       \
  LOADING(count) {                                                                                         \
    const ulong k = j;                                                                                     \
    const in_t loaded = in_load(e, (first) + k);                                                           \
    statement;                                                                                             \
  }
#endif

INLINE void fetch_span(const Env *e, ulong first, ulong count) {
  for (ulong k = 0; k < count; k += VECTOR_WIDTH)
    FETCH(in, first + k);
}
