// Inclusive or EXCLUSIVE scan of `in` by `op`. `init` is a one-element range, used if HAS_INIT; an
// exclusive scan always has one. Elements stay in registers from their load to their store.
//
// A work-group loads a tile and folds each vector, scans those totals, gets the tile's exclusive prefix from the tiles
// before it, and then scans each vector from its own prefix.

typedef in_t item_t;
#define combine op

#include "group/across_tiles.cl"
#include "group/vector_totals.cl"

INLINE void finish_vectors(bool whole, const Env *e, local TileScan *m, item_t x[ROWS][VECTOR_WIDTH], ulong first,
                           uint count, item_t prefix) {
  const bool has_prefix = HAS_INIT || first;
  UNROLL for (int row = 0; row < ROWS; row++) {
    if (!whole && vector_start(row) >= count)
      continue;
    const bool leads = row == 0 && ITEM == 0;
    item_t carry = prefix;
    if (!leads) {
      const item_t before = m->totals[vector_number(row) - 1];
      carry = has_prefix ? op(e, prefix, before) : before;
    }
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (whole || vector_start(row) + k < count) {
      const item_t next = k || has_prefix || !leads ? op(e, carry, x[row][k]) : x[row][k];
      x[row][k] = EXCLUSIVE ? carry : next;
      carry = next;
      if (!whole)
        out_store(e, first + vector_start(row) + k, x[row][k]);
    }
    if (whole)
      out_store_vector(e, first + vector_start(row), x[row]);
  }
}

GROUP_KERNEL scan(ENV_PARAMS global void *state, ulong n, uint ahead, uint counting) {
  OPEN_ENV;
  local TileScan m;
  local LookBack look_back;
  const TileState tile_state = draw_tile(&look_back, state);
  const uint tile = tile_state.tile;
  const ulong first = (ulong)tile * TILE;
  const uint count = span_length(first, TILE, n), vectors = DIVIDE_UP(count, VECTOR_WIDTH);
  const bool whole = count == TILE && in_wide(e) && out_wide(e);

  item_t x[ROWS][VECTOR_WIDTH] __attribute__((aligned(16))), before;
  SPECIALISED(whole, total_vectors(whole, e, &m, x, first, count))
  UNROLL for (int row = 0; row < ROWS; row++) keep_packed(x[row], sizeof(item_t));
  const item_t total = fold_vectors(e, &m, vectors, &before);
  if (!share_total(tile_state, counting, total))
    return;
  PREFETCH_TILE(in, tile, ahead, n)
  scan_vectors(e, &m, vectors, before);
  item_t prefix = tile_prefix(e, &look_back, tile_state, total);
  if (HAS_INIT)
    prefix = tile ? op(e, init_load(e, 0), prefix) : init_load(e, 0);
  SPECIALISED(whole, finish_vectors(whole, e, &m, x, first, count, prefix))
  end_together();
}

#include "associativity/whole.cl"
