// Folds one part (see segmented_reduce/gpu.cl) by the whole work-group. A part may start and end anywhere, so whole
// vectors are loaded and what lies outside it is skipped.

INLINE uint vector_floor(uint place) { return place / VECTOR_WIDTH * VECTOR_WIDTH; }

// Folds what `part` has of ROWS vectors that lie `stride` apart. It has some of the first vector.
INLINE item_t fold_rows(bool wide, const Env *e, ulong start, uint first, int stride, Part part) {
  const int skipped = part.from - first, left = part.to - first;
  item_t x[ROWS][VECTOR_WIDTH], total;
#if TERMS_CAN_FAULT
  // An element outside the part may lie in no segment, and then must not fault.
  uint site = 0;
  const Env deferring = deferring_faults(e, &site);
  UNROLL for (int row = 0; row < ROWS; row++)
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++)
      x[row][k] = in_load(&deferring, start + clamp(first + row * stride + k, part.from, part.to - 1));
  raise_deferred(e, site);
#else
  UNROLL for (int row = 0; row < ROWS; row++) {
    // A needless load is cheaper than one under a condition, which takes registers of its own.
    const ulong place = start + (row * stride < left ? first + row * stride : 0);
    if (wide)
      in_load_vector(e, place, x[row]);
    else
      UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) x[row][k] = in_load(e, place + k);
  }
#endif
  UNROLL for (int row = 0; row < ROWS; row++) if (!row || row * stride < left) {
    item_t folded = x[row][0];
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (k && row * stride + k < left)
      folded = row || k > skipped ? op(e, folded, x[row][k]) : x[row][k];
    total = row ? op(e, total, folded) : folded;
  }
  return total;
}

// Folds what `part` has of the vector at `first`, and of those that lie multiples of `stride` further.
INLINE item_t fold_share(const Env *e, Span span, uint first, uint stride, Part part) {
  const bool wide = !TERMS_CAN_FAULT && in_wide(e);
  // The input may end in a vector that is not whole.
  const Part in_vectors = {part.from, min(part.to, vector_floor(span.end - span.start))};
  item_t total, next;
  for (uint at = first; at < in_vectors.to; at += ROWS * stride) {
    SPECIALISED(wide, next = fold_rows(wide, e, span.start, at, stride, in_vectors))
    total = at == first ? next : op(e, total, next);
  }
  if (first <= in_vectors.to && (in_vectors.to - first) % stride == 0)
    _Pragma("unroll 1") for (uint at = max(part.from, in_vectors.to); at < part.to; at++) {
      next = in_load(e, span.start + at);
      total = at == max(part.from, first) ? next : op(e, total, next);
    }
  return total;
}

// An empty part has no total. Contains barriers.
INLINE item_t fold_long_part(const Env *e, local GroupScan *m, Span span, Part part) {
  if (part.from == part.to)
    part = (Part){0, 0};
  const uint first = vector_floor(part.from), vectors = DIVIDE_UP(part.to - first, VECTOR_WIDTH);
#if COMMUTES
  const uint active = min(vectors, (uint)GROUP);
  const item_t share = fold_share(e, span, first + ITEM * VECTOR_WIDTH, GROUP * VECTOR_WIDTH, part);
#else
  const uint each = max(DIVIDE_UP(vectors, GROUP), 1u), own = first + ITEM * each * VECTOR_WIDTH;
  const uint active = DIVIDE_UP(vectors, each);
  const Part own_part = {max(own, part.from), min(own + each * VECTOR_WIDTH, part.to)};
  const item_t share = fold_share(e, span, own, VECTOR_WIDTH, own_part);
#endif
  item_t unused;
  const item_t total = group_scan(e, m, share, active, &unused);
  group_sync();
  return total;
}
