// The ranges of an algorithm that reads `x` and `y`, and writes `out`.

typedef x_t element_t;

INLINE element_t range_at(const Env *e, bool from_spare, bool of_y, ulong i) {
  return of_y ? y_load(e, i) : x_load(e, i);
}

#if CONTIGUOUS
INLINE global const element_t *range_address(const Env *e, bool from_spare, bool of_y, ulong i) {
  return of_y ? y_address(e, i) : x_address(e, i);
}
#endif

INLINE void range_put(const Env *e, bool from_spare, ulong i, element_t value) { out_store(e, i, value); }

#include "merging/ranges.cl"

// Of n elements in all, x has `x_length`.
INLINE range_runs both_inputs(ulong n, ulong x_length) {
  const range_runs runs = {0, x_length, 0, n - x_length};
  return runs;
}
