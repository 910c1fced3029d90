// A set operation pairs the k-th of several equal elements of `x` with the k-th of `y`. It writes the
// elements whose bit is in `keeps` to `out`, a pair as its element of x, and their number to `length`.
// Unsorted input could give more than the `most` that sorted input can, so the output is cut off there.

#define PAIRED 1
#define ONLY_X 2
#define ONLY_Y 4

#define BALANCED 1
#include "merging/two_inputs.cl"

// At most one of the two goes first.
INLINE uint is_kept(uint keeps, bool x_first, bool y_first) { return keeps >> (x_first + 2 * y_first) & 1; }

// The elements between two cuts. Unsorted input gives cuts that cross, or are more than `limit` apart.
INLINE range_runs between_balanced_cuts(range_cut from, range_cut to, ulong limit) {
  const ulong x_count = min(sub_sat(to.x, from.x), limit);
  const ulong y_count = min(sub_sat(to.y, from.y), limit - x_count);
  const range_runs part = {from.x, from.x + x_count, from.y, from.y + y_count};
  return part;
}

#ifdef UNSORTED
// Where no cuts cross, the parts cover both inputs, and so do the checks of their order.
INLINE void require_reach(const Env *e, range_runs part, range_cut to) {
  if (part.x_end != to.x || part.y_end != to.y)
    pc_raise(e, UNSORTED);
}
#endif
