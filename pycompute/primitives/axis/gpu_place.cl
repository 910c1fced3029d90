// Places a work-item in an array of `outer` x `n` x `columns` vectors, whose lines are cut into parts of `span`
// steps. A work-group is a box of `across` columns, `along` work-items on each line, and the rest stacked on the
// outer index. With IN_ROWS there is one column, and a vector is consecutive elements of a line. Otherwise it is
// one element each of LANES lines.

#define LANES (IN_ROWS ? 1 : VECTOR_WIDTH)
#define EACH_LANE UNROLL for (int lane = 0; lane < LANES; lane++)

typedef struct {
  ulong outer, column, start;
  uint part, parts;
  uint steps;   // in this part
  uint member;  // this work-item's number among those of its line
  uint stacked; // values of the outer index that the work-group takes at a time
  bool used;
} Place;

// A work-group takes `repeats` stacks in turn, and this is its place in the first.
INLINE Place place_in_group(ulong n, ulong columns, uint span, uint parts, uint across, uint along, uint repeats) {
  if (IN_ROWS)
    columns = across = 1;
  const uint blocks = IN_ROWS ? 1 : DIVIDE_UP(columns, across), group = get_group_id(0);
  const uint layer = ITEM / across / along;
  Place at;
  at.stacked = GROUP / (across * along);
  at.outer = (ulong)(group / blocks / parts) * at.stacked * repeats + layer;
  at.column = (ulong)(group % blocks) * across + ITEM % across;
  at.part = group / blocks % parts;
  at.parts = parts;
  at.start = (ulong)at.part * span;
  at.steps = span_length(at.start, span, n);
  at.member = ITEM / across % along;
  at.used = layer < at.stacked && at.column < columns;
  return at;
}

// Where the lanes of a part lie in an array of `outer` x `parts` x `columns`.
INLINE ulong place_of_part(Place at, uint part, ulong columns) {
  return ((at.outer * at.parts + part) * columns + at.column) * LANES;
}

#define LOAD_VECTOR(range, wide, i, x)                                                                     \
  if (wide)                                                                                                \
    range##_load_vector(e, i, x);                                                                          \
  else                                                                                                     \
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) (x)[k] = range##_load(e, (i) + k);
