// Folds many short parts (see segmented_reduce/gpu.cl) at once. The elements pass through local memory a stage at a
// time, so all loads coalesce and are in flight together, however the parts' lengths vary. Each work-item scans
// STAGED_ITEMS consecutive elements, and starts again after each end of a part. A part's total is then the fold of one
// value from each work-item that it touches.

#define STAGED_ITEMS (ITEMS_PER_THREAD / 2 < MOST_STAGED ? ITEMS_PER_THREAD / 2 | 1 : MOST_STAGED)
#define STAGE (GROUP * STAGED_ITEMS)
// STAGED_ITEMS is odd and so is this, which spreads the work-items over all banks.
#define MARK_WORDS (DIVIDE_UP(STAGED_ITEMS, 4) | 1)

typedef struct {
  item_t items[STAGE];
  uint marks[GROUP][MARK_WORDS]; // a byte for each item
} Stage;

// A work-item's place among the boundaries. It takes every GROUP-th, and loads one part ahead.
typedef struct {
  ulong boundary;
  Part part, next;
} Cursor;

INLINE void advance(const Env *e, Span span, Cursor *cursor) {
  cursor->boundary += GROUP;
  cursor->part = cursor->next;
  cursor->next = part_before(e, span, cursor->boundary + GROUP);
}

INLINE void mark_ends(const Env *e, local Stage *stage, Span span, Cursor cursor, uint first) {
  for (; cursor.boundary < span.high && cursor.part.to <= first + STAGE; advance(e, span, &cursor)) {
    const uint last = cursor.part.to - 1 - first;
    if (cursor.part.from < cursor.part.to)
      ((local uchar *)stage->marks)[last + last / STAGED_ITEMS * (4 * MARK_WORDS - STAGED_ITEMS)] = 1;
  }
}

// Bit k says that this work-item's element k ends a part. The marks are left clear.
INLINE uint take_marks(local Stage *stage) {
  uint ends = 0;
  UNROLL for (int k = 0; k < DIVIDE_UP(STAGED_ITEMS, 4); k++) {
    // The product gathers the lowest bits of four bytes at its top.
    ends |= stage->marks[ITEM][k] * 0x10204080u >> 28 << 4 * k;
    stage->marks[ITEM][k] = 0;
  }
  return ends;
}

INLINE void scan_own(const Env *e, local Stage *stage, uint count) {
  const uint own = sub_sat(count, ITEM * STAGED_ITEMS + 1);
  // `op` must not see what lies past `count`.
  const uint ends = take_marks(stage) | UINT_MAX << min(own, 31u);
  local item_t *items = stage->items + ITEM * STAGED_ITEMS;
  item_t x[STAGED_ITEMS];
  UNROLL for (int k = 0; k < STAGED_ITEMS; k++) x[k] = items[k];
  UNROLL for (int k = 0; k < STAGED_ITEMS; k++) if (k && !(ends & 1u << (k - 1)))
    items[k] = x[k] = op(e, x[k - 1], x[k]);
}

// The total of the scanned stage from `from` up to `to`, which is more.
INLINE item_t staged_total(const Env *e, local const Stage *stage, uint from, uint to) {
  item_t total = stage->items[to - 1];
  for (uint edge = (to - 1) / STAGED_ITEMS * STAGED_ITEMS; edge > from; edge -= STAGED_ITEMS)
    total = op(e, stage->items[edge - 1], total);
  return total;
}

// Ends the parts that end in this stage. `carry` is the total so far of the one that goes on.
INLINE void end_parts(const Env *e, local const Stage *stage, local item_t *lead, Span span, Cursor *cursor,
                      item_t *carry, uint first) {
  for (; cursor->boundary < span.high; advance(e, span, cursor)) {
    const Part part = cursor->part;
    const uint from = max(part.from, first), to = min(part.to, first + STAGE);
    if (from < to) {
      const item_t total = staged_total(e, stage, from - first, to - first);
      *carry = part.from < first ? op(e, *carry, total) : total;
    }
    if (to < part.to)
      return;
    if (from < to)
      end_part(e, lead, span, cursor->boundary, *carry);
    else
      end_empty_part(e, span, cursor->boundary);
  }
}

// `all` runs from the start of the first part to the end of the last. Some drivers miscompile barriers in a branch, so
// the function is called even where it is not `wanted`.
INLINE void fold_short_parts(const Env *e, local Stage *stage, local item_t *lead, Span span, Part all, bool wanted) {
  const ulong own = wanted ? max(span.low, (ulong)1) + ITEM : span.high;
  Cursor cursor = {own, part_before(e, span, own), part_before(e, span, own + GROUP)};
  item_t carry;
  take_marks(stage);
  group_sync();
  for (uint first = all.from; first < (wanted ? all.to : 0); first += STAGE) {
    const uint count = min(all.to - first, (uint)STAGE);
    item_t x[STAGED_ITEMS];
    uint site = 0;
    const Env deferring = deferring_faults(e, &site);
    UNROLL for (int k = 0; k < STAGED_ITEMS; k++)
      x[k] = in_load(&deferring, span.start + first + min(k * GROUP + ITEM, count - 1));
    raise_deferred(e, site);
    mark_ends(e, stage, span, cursor, first);
    group_sync();
    UNROLL for (int k = 0; k < STAGED_ITEMS; k++) stage->items[k * GROUP + ITEM] = x[k];
    group_sync();
    scan_own(e, stage, count);
    group_sync();
    end_parts(e, stage, lead, span, &cursor, &carry, first);
  }
  // Parts are left only if all are empty.
  for (; cursor.boundary < span.high; cursor.boundary += GROUP)
    end_empty_part(e, span, cursor.boundary);
  group_sync();
}
