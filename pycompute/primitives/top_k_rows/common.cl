// Each worker keeps the first `k` elements, by `less`, of one part of one row, as a sorted list. An element joins
// the list after those that it ties with, so the order is stable. The lists go to `values` and `positions`.
//
// A row has `parts` of `span` elements, and the last takes the remainder too, so each has at least `k`. If `in` is
// the lists of an earlier pass, `places` has their elements' positions.

typedef struct {
  ulong first;  // in the range
  ulong start;  // in the row
  uint length;
} Part;

INLINE Part part_numbered(ulong number, ulong n, uint span, ulong parts) {
  const ulong row = parts > 1 ? number / parts : number, part = number - row * parts, start = part * span;
  return (Part){row * n + start, start, part + 1 < parts ? span : n - start};
}

INLINE void store_entry(const Env *e, global const long *places, Part part, ulong to, in_t element, uint place) {
  values_store(e, to, element);
  positions_store(e, to, places ? places[part.first + place] : part.start + place);
}
