// Scan across the runs of a tile. Only each run's total passes through local memory.

#include "group/scan.cl"

typedef struct {
  item_t runs[ROWS * GROUP];
  GroupScan group;
} TileScan;

// This work-item's run in `row`, counted from the start of the tile.
INLINE uint run_number(int row) { return row * GROUP + ITEM; }

// Each work-item folds ROWS consecutive totals. An odd ROWS spreads them over all banks.
INLINE item_t fold_runs(const Env *e, local TileScan *m, uint runs, item_t *before) {
  group_sync();
  const uint first = ITEM * ROWS;
  item_t item = m->runs[first];
  UNROLL for (int k = 1; k < ROWS; k++) if (first + k < runs) item = combine(e, item, m->runs[first + k]);
  return group_scan(e, &m->group, item, DIVIDE_UP(runs, ROWS), before);
}

// Follows `fold_runs`, and leaves an inclusive scan in `runs` once a barrier has passed.
INLINE void scan_runs(const Env *e, local TileScan *m, uint runs, item_t before) {
  const uint first = ITEM * ROWS;
  UNROLL for (int k = 0; k < ROWS; k++) if (first + k < runs) {
    item_t item = m->runs[first + k];
    m->runs[first + k] = before = first + k ? combine(e, before, item) : item;
  }
}
