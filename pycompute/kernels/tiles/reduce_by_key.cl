// Folds `values` by `op` over each stretch of `keys` that are the `same`, as one segmented scan.
// Writes each stretch's first key and its total, and their number to `length`.

// Stands for some consecutive elements: how many start a stretch, and the fold since the last that does.
typedef struct {
  values_t open;
  HEADS_TYPE heads; // as wide as it takes to leave no padding, which would keep the struct out of registers
} item_t;

INLINE item_t combine(const Env *e, item_t a, item_t b) {
  if (!b.heads)
    b.open = op(e, a.open, b.open);
  b.heads += a.heads;
  return b;
}

#include "group/across_tiles.cl"

typedef struct {
  keys_t keys[ROWS][RUN];
  values_t values[ROWS][RUN];
  uint heads[ROWS]; // bit k: element k of the run starts a stretch
} Share;

INLINE void total_runs(bool whole, const Env *e, local TileScan *m, Share *x, ulong first, uint count) {
  LOAD_TILE(keys, x->keys, first, count, whole)
  LOAD_TILE(values, x->values, first, count, whole)
#if PTX
  // Stops the compiler from saving registers by putting some of the loads off.
  warp_sync();
#endif
  UNROLL for (int row = 0; row < ROWS; row++) {
    if (!whole && run_start(row) >= count)
      continue;
    const ulong start = first + run_start(row);
    const bool leads = row == 0 && start == 0;
    uint heads = leads | !same(e, keys_load(e, start - !leads), x->keys[row][0]);
    values_t open = x->values[row][0];
    UNROLL for (int k = 1; k < RUN; k++) if (whole || run_start(row) + k < count) {
      const bool head = !same(e, x->keys[row][k - 1], x->keys[row][k]);
      heads |= (uint)head << k;
      open = head ? x->values[row][k] : op(e, open, x->values[row][k]);
    }
    x->heads[row] = heads;
    const item_t total = {open, popcount(heads)};
    m->runs[run_number(row)] = total;
  }
}

// Each head writes its key, and the total of the stretch that it ends.
INLINE void write_stretches(bool whole, const Env *e, local TileScan *m, Share *x, ulong first, uint count,
                            item_t prefix) {
  UNROLL for (int row = 0; row < ROWS; row++) {
    if ((!whole && run_start(row) >= count) || !x->heads[row])
      continue;
    item_t carry = prefix;
    if (row || ITEM) {
      const item_t before = m->runs[run_number(row) - 1];
      carry = first ? combine(e, prefix, before) : before;
    } else if (!first) {
      carry.heads = 0;
    }
    UNROLL for (int k = 0; k < RUN; k++) if (whole || run_start(row) + k < count) {
      if (x->heads[row] >> k & 1) {
        if (row || k || carry.heads)
          totals_store(e, carry.heads - 1, carry.open);
        unique_store(e, carry.heads++, x->keys[row][k]);
        carry.open = x->values[row][k];
      } else {
        carry.open = op(e, carry.open, x->values[row][k]);
      }
    }
  }
}

GROUP_KERNEL reduce_by_key(ENV_PARAMS global void *state, ulong n, global const ulong *needed,
                           ulong capacity, uint counting) {
  OPEN_ENV;
  local TileScan m;
  local LookBack look_back;
  const uint tile = take_tile(&look_back, state);
  const ulong first = (ulong)tile * TILE;
  const uint count = span_length(first, TILE, n), runs = DIVIDE_UP(count, RUN);
  const bool whole = count == TILE && keys_wide(e) && values_wide(e);

  Share x;
  item_t before;
  SPECIALISED(whole, total_runs(whole, e, &m, &x, first, count))
  const item_t total = fold_runs(e, &m, runs, &before);
  if (!share_total(state, counting, tile, total))
    return;
  scan_runs(e, &m, runs, before);
  const item_t prefix = tile_prefix(e, &look_back, state, tile, total);

  const bool fits = output_fits(needed, capacity, n);
  if (ITEM == 0 && first + count == n) {
    const item_t all = tile ? combine(e, prefix, total) : total;
    length_store(e, 0, all.heads);
    if (fits)
      totals_store(e, all.heads - 1, all.open);
  }
  if (fits) {
    SPECIALISED(whole, write_stretches(whole, e, &m, &x, first, count, prefix))
  }
  end_together();
}
