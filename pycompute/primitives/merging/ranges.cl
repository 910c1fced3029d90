// Runs within the ranges. The including file defines `element_t`, and two functions whose `from_spare` says
// which way a sort's pass goes:
//   range_at(e, from_spare, of_y, i)     reads an input
//   range_put(e, from_spare, i, value)   writes the output
// With CONTIGUOUS it also defines `range_address`, which takes what `range_at` does.

typedef ulong range_place;
typedef bool range_source;
#define range_grain (GROUP > 1 ? TILE : 1)

#define PATH(name) range_##name
#include "merging/path.cl"

// Each of two cuts that are `count` elements apart has its own search. They can cross only if the runs are not sorted,
// or `less` is no order.
INLINE bool cuts_cross(ulong x_from, ulong x_to, ulong count) { return x_to - x_from > count; }

// The `count` elements between two such cuts. If those cross, it is any `count` elements within the runs.
INLINE range_runs between_cuts(range_cut from, ulong x_to, ulong count) {
  const ulong x_count = min(sub_sat(x_to, from.x), count);
  const range_runs part = {from.x, from.x + x_count, from.y, from.y + count - x_count};
  return part;
}
