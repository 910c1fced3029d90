// Scan across the vectors of a tile. Only each vector's total passes through local memory.

#include "group/scan.cl"

typedef struct {
  item_t totals[ROWS * GROUP];
  GroupScan group;
} TileScan;

// This work-item's vector in `row`, counted from the start of the tile.
INLINE uint vector_number(int row) { return row * GROUP + ITEM; }

// Returns the tile's total. Each work-item folds ROWS consecutive totals, and gets their exclusive prefix in `before`.
// An odd ROWS avoids bank conflicts. Contains barriers.
INLINE item_t fold_vectors(const Env *e, local TileScan *m, uint vectors, item_t *before) {
  group_sync();
  const uint first = ITEM * ROWS;
  item_t item = m->totals[first];
  UNROLL for (int k = 1; k < ROWS; k++) if (first + k < vectors) item = combine(e, item, m->totals[first + k]);
  return group_scan(e, &m->group, item, DIVIDE_UP(vectors, ROWS), before);
}

// Follows `fold_vectors`, and leaves an inclusive scan in `totals` once a barrier has passed.
INLINE void scan_vectors(const Env *e, local TileScan *m, uint vectors, item_t before) {
  const uint first = ITEM * ROWS;
  UNROLL for (int k = 0; k < ROWS; k++) if (first + k < vectors) {
    item_t item = m->totals[first + k];
    m->totals[first + k] = before = first + k ? combine(e, before, item) : item;
  }
}
