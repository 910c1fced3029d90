// Folds `values` by `op` over each run of `keys` that are the `same`, as one segmented scan.
// Writes each run's first key and its total, and their number to `length`.

// The scan's item, for some consecutive elements: the fold since their last head, and their number of heads. A head is
// the first element of a run.
typedef struct {
  values_t open;
  HEADS_TYPE heads; // wide beside a wide value, since padding after it would keep the struct out of registers
} item_t;

INLINE item_t combine(const Env *e, item_t a, item_t b) {
  if (!b.heads)
    b.open = op(e, a.open, b.open);
  b.heads += a.heads;
  return b;
}

#include "group/across_tiles.cl"

typedef struct {
  keys_t keys[ROWS][VECTOR_WIDTH];
  values_t values[ROWS][VECTOR_WIDTH];
  uint heads[ROWS]; // bit k: element k of the vector starts a run
} ThreadItems;

// A tile with fewer heads than one in this many elements writes them directly.
#define SPARSE 8
#define PADDED(place) ((place) + (place) / 32)

// For each head of one row: its key, and the total of the run that it ends.
typedef struct {
  keys_t keys[PADDED(GROUP * VECTOR_WIDTH)];
  values_t totals[PADDED(GROUP * VECTOR_WIDTH)];
} Staged;

#if PTX
// Loading a vector element by element would not coalesce. So a warp loads striped, and transposes through `buffer`.
#define LOAD_ACROSS(range, x)                                                                                          \
  UNROLL for (int row = 0; row < ROWS; row++) UNROLL for (int k = 0; k < VECTOR_WIDTH; k++)                            \
    if (row * GROUP * VECTOR_WIDTH + k * WARP < (int)(count - across))                                                 \
      x[row][k] = range##_load(e, first + across + row * GROUP * VECTOR_WIDTH + k * WARP);
#define TRADE(buffer, x)                                                                                               \
  UNROLL for (int row = 0; row < ROWS; row++) {                                                                        \
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) buffer[PADDED(across) + PADDED(k * WARP)] = x[row][k];               \
    warp_sync();                                                                                                       \
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) x[row][k] = buffer[PADDED(ITEM * VECTOR_WIDTH) + k];                 \
    warp_sync();                                                                                                       \
  }
#endif

INLINE void load_share(bool whole, const Env *e, local Staged *staged, ThreadItems *x, ulong first, uint count) {
#if PTX
  if (!whole) {
    const uint across = WARP_ID * WARP * VECTOR_WIDTH + LANE;
    LOAD_ACROSS(keys, x->keys)
    LOAD_ACROSS(values, x->values)
    TRADE(staged->keys, x->keys)
    TRADE(staged->totals, x->values)
    return;
  }
#endif
  LOAD_TILE(keys, x->keys, first, count, whole)
  LOAD_TILE(values, x->values, first, count, whole)
#if PTX
  // Stops the compiler from saving registers by putting some of the loads off.
  warp_sync();
#endif
}

INLINE void total_vectors(bool whole, const Env *e, local TileScan *m, local Staged *staged, ThreadItems *x,
                          ulong first, uint count) {
  load_share(whole, e, staged, x, first, count);
  UNROLL for (int row = 0; row < ROWS; row++) {
    x->heads[row] = 0;
    if (!whole && vector_start(row) >= count)
      continue;
    const ulong start = first + vector_start(row);
    const bool leads = row == 0 && start == 0;
    uint heads = leads | !same(e, keys_load(e, start - !leads), x->keys[row][0]);
    values_t open = x->values[row][0];
    UNROLL for (int k = 1; k < VECTOR_WIDTH; k++) if (whole || vector_start(row) + k < count) {
      const bool head = !same(e, x->keys[row][k - 1], x->keys[row][k]);
      heads |= (uint)head << k;
      open = head ? x->values[row][k] : op(e, open, x->values[row][k]);
    }
    x->heads[row] = heads;
    const item_t total = {open, popcount(heads)};
    m->totals[vector_number(row)] = total;
  }
}

INLINE uint heads_before(local TileScan *m, uint vector, uint vectors) {
  return vector ? m->totals[min(vector, vectors) - 1].heads : 0;
}

// A head writes its key, and the total of the run that it ends: `direct` or into `staged`, whose first
// place is that of the tile's head number `row_start`.
INLINE void end_runs(bool direct, const Env *e, local TileScan *m, local Staged *staged, ThreadItems *x, int row,
                     uint row_start, item_t prefix, bool has_prefix) {
  values_t open = prefix.open;
  HEADS_TYPE place = direct && has_prefix ? prefix.heads : 0;
  if (row || ITEM) {
    const item_t before = m->totals[vector_number(row) - 1];
    open = has_prefix ? combine(e, prefix, before).open : before.open;
    place += before.heads - row_start;
  }
  UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) {
    if (x->heads[row] >> k & 1) {
      if (direct) {
        if (row || k || place)
          totals_store(e, place - 1, open);
        unique_store(e, place++, x->keys[row][k]);
      } else {
        staged->totals[place] = open;
        staged->keys[place++] = x->keys[row][k];
      }
      open = x->values[row][k];
    } else if (x->heads[row] >> k) {
      open = op(e, open, x->values[row][k]);
    }
  }
}

// A row passes through local memory, so that the writes are coalesced however short the runs are.
INLINE void write_staged(const Env *e, local TileScan *m, local Staged *staged, ThreadItems *x, uint vectors,
                         item_t prefix, bool has_prefix, bool fits) {
  UNROLL for (int row = 0; row < ROWS; row++) {
    const uint row_start = heads_before(m, row * GROUP, vectors);
    const uint count = fits ? heads_before(m, (row + 1) * GROUP, vectors) - row_start : 0;
    if (!UNROLLED || row)
      group_sync();
    if (x->heads[row])
      end_runs(false, e, m, staged, x, row, row_start, prefix, has_prefix);
    group_sync();
    const ulong start = (has_prefix ? prefix.heads : 0) + row_start;
    _Pragma("unroll 1") for (uint k = ITEM; k < count; k += GROUP) {
      unique_store(e, start + k, staged->keys[k]);
      if (start + k)
        totals_store(e, start + k - 1, staged->totals[k]);
    }
  }
}

GROUP_KERNEL reduce_by_key(ENV_PARAMS global void *state, ulong n, global const ulong *needed,
                           ulong capacity, uint ahead, uint counting) {
  OPEN_ENV;
  local TileScan m;
  local Staged staged;
  local LookBack look_back;
  const TileState tile_state = draw_tile(&look_back, state);
  const uint tile = tile_state.tile;
  const ulong first = (ulong)tile * TILE;
  const uint count = span_length(first, TILE, n), vectors = DIVIDE_UP(count, VECTOR_WIDTH);
  const bool whole = !SHORT && count == TILE && keys_wide(e) && values_wide(e);

  ThreadItems x;
  item_t before;
  SPECIALISED(whole, total_vectors(whole, e, &m, &staged, &x, first, count))
  const item_t total = fold_vectors(e, &m, vectors, &before);
  if (!share_total(tile_state, counting, total))
    return;
  PREFETCH_TILE(keys, tile, ahead, n)
  PREFETCH_TILE(values, tile, ahead, n)
  scan_vectors(e, &m, vectors, before);
  const item_t prefix = tile_prefix(e, &look_back, tile_state, total);

  const bool fits = output_fits(needed, capacity, n);
  if (ITEM == 0 && first + count == n) {
    const item_t all = tile ? combine(e, prefix, total) : total;
    length_store(e, 0, all.heads);
    if (fits)
      totals_store(e, all.heads - 1, all.open);
  }
  // Few heads do not repay the barriers. Only NVIDIA is known to take those in a branch.
  if (PTX && !SHORT && total.heads < TILE / SPARSE) {
    UNROLL for (int row = 0; row < ROWS; row++) if (fits && x.heads[row])
      end_runs(true, e, &m, &staged, &x, row, 0, prefix, tile);
  } else {
    write_staged(e, &m, &staged, &x, vectors, prefix, tile, fits);
  }
  end_together();
}

#include "reduce_by_key/operator_check.cl"
