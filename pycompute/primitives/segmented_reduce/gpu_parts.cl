// Folds a part, which is what a span has of one segment: by one work-item, by a sub-warp, or by the whole work-group.
// A part may start and end anywhere, so whole vectors are loaded and what lies outside it is skipped.

// Counted from the span's start.
typedef struct {
  uint from, to;
} Part;

typedef struct {
  ulong start, end;
  ulong low, high; // its boundaries
} Span;

// Short parts would leave most of a tall tile's rows idle.
#define SUB_WARP_ROWS (ROWS < 6 ? ROWS : 6)

INLINE uint vector_floor(uint place) { return place / VECTOR_WIDTH * VECTOR_WIDTH; }

// Folds what `part` has of `rows` vectors that lie `stride` apart. It has some of the first vector.
INLINE item_t fold_rows(bool wide, int rows, const Env *e, ulong start, uint first, int stride, Part part) {
  const int skipped = part.from - first, left = part.to - first;
  item_t x[ROWS][VECTOR_WIDTH], total;
  UNROLL for (int row = 0; row < ROWS; row++) if (row < rows) {
    // A needless load is cheaper than one under a condition, which takes registers of its own.
    const ulong place = start + (row * stride < left ? first + row * stride : 0);
    if (TERMS_CAN_FAULT) {
      // An element outside the part may lie in no segment, and then must not fault.
      UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (row * stride + k >= skipped && row * stride + k < left)
        x[row][k] = in_load(e, place + k);
    } else if (wide)
      in_load_vector(e, place, x[row]);
    else
      UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) x[row][k] = in_load(e, place + k);
  }
  UNROLL for (int row = 0; row < ROWS; row++) if (!row || (row < rows && row * stride < left)) {
    item_t folded = x[row][0];
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (k && row * stride + k < left)
      folded = row || k > skipped ? op(e, folded, x[row][k]) : x[row][k];
    total = row ? op(e, total, folded) : folded;
  }
  return total;
}

// Folds what `part` has of the vector at `first`, and of those that lie multiples of `stride` further.
INLINE item_t fold_share(int rows, const Env *e, Span span, uint first, uint stride, Part part) {
  const bool wide = in_wide(e);
  // The input may end in a vector that is not whole.
  const Part in_vectors = {part.from, min(part.to, vector_floor(span.end - span.start))};
  item_t total, next;
  for (uint at = first; at < in_vectors.to; at += rows * stride) {
    SPECIALISED(wide, next = fold_rows(wide, rows, e, span.start, at, stride, in_vectors))
    total = at == first ? next : op(e, total, next);
  }
  if (first <= in_vectors.to && (in_vectors.to - first) % stride == 0)
    _Pragma("unroll 1") for (uint at = max(part.from, in_vectors.to); at < part.to; at++) {
      next = in_load(e, span.start + at);
      total = at == max(part.from, first) ? next : op(e, total, next);
    }
  return total;
}

// The share of work-item `place` among `size`. Only the first `active` have one; none do of a part of zeros.
INLINE item_t fold_among(int rows, const Env *e, Span span, Part part, uint place, uint size, uint *active) {
  const uint first = vector_floor(part.from), vectors = DIVIDE_UP(part.to - first, VECTOR_WIDTH);
#if COMMUTES
  *active = min(vectors, size);
  return fold_share(rows, e, span, first + place * VECTOR_WIDTH, size * VECTOR_WIDTH, part);
#else
  const uint each = max(DIVIDE_UP(vectors, size), 1u), own = first + place * each * VECTOR_WIDTH;
  *active = DIVIDE_UP(vectors, each);
  return fold_share(rows, e, span, own, VECTOR_WIDTH,
                    (Part){max(own, part.from), min(own + each * VECTOR_WIDTH, part.to)});
#endif
}

// Contains barriers.
INLINE item_t fold_together(const Env *e, local GroupScan *m, Span span, Part part) {
  uint active;
  item_t unused;
  const item_t share = fold_among(ROWS, e, span, part, ITEM, GROUP, &active);
  const item_t total = group_scan(e, m, share, active, &unused);
  group_sync();
  return total;
}

#if PTX

#define LARGEST_SUB_WARP WARP

// Every lane has a part. Sub-warps of `size` neighbours fold their parts in turn, so that their loads coalesce.
INLINE item_t fold_in_sub_warps(const Env *e, Span span, Part own, uint size) {
  const uint place = LANE & (size - 1), leader = LANE - place;
  item_t total;
  for (uint turn = 0; turn < size; turn++) {
    const Part part = {word_from_lane(own.from, leader + turn), word_from_lane(own.to, leader + turn)};
    uint active;
    item_t share = fold_among(SUB_WARP_ROWS, e, span, part, place, size, &active);
    for (uint apart = 1; apart < size; apart *= 2) {
      const item_t later = item_from_lane(share, LANE + apart);
      if (!(place & (2 * apart - 1)) && place + apart < active)
        share = op(e, share, later);
    }
    share = item_from_lane(share, leader);
    if (place == turn)
      total = share;
  }
  return total;
}

#else

#define LARGEST_SUB_WARP 1

INLINE item_t fold_in_sub_warps(const Env *e, Span span, Part own, uint size) {
  return fold_share(SUB_WARP_ROWS, e, span, vector_floor(own.from), VECTOR_WIDTH, own);
}

#endif
