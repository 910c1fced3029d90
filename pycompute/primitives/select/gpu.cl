// Writes `pick(x)` for each element x of `in` where `keep(x)`, in order, and their number to `length`.
//
// This is stream compaction by a scan of counts: a work-group marks the elements of a tile that it keeps, packs them
// in local memory, and writes them after those of the tiles before it.

#include "group/counts.cl"
#include "group/across_tiles.cl"

typedef union {
  TileScan scan;
  out_t kept[TILE];
} Shared;

// Bit k of the result says that element k of the vector is kept.
INLINE uint mark_vector(const Env *e, local Shared *m, in_t x[VECTOR_WIDTH], out_t picked[VECTOR_WIDTH], int row,
                        uint held) {
  uint marks = 0;
  UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (k < held) {
    marks |= (uint)(keep(e, x[k]) != 0) << k;
    picked[k] = pick(e, x[k]);
  }
  keep_packed(picked, sizeof(out_t));
  m->scan.totals[vector_number(row)] = popcount(marks);
  return marks;
}

// With no bounds check between the loads, a view of adjacent pairs loads each element once, `aligned` or not.
INLINE void mark_full_tile(bool aligned, const Env *e, local Shared *m, out_t picked[ROWS][VECTOR_WIDTH],
                           uint marks[ROWS], ulong first) {
  in_t x[ROWS][VECTOR_WIDTH];
  UNROLL for (int row = 0; row < ROWS; row++) {
    if (aligned)
      in_load_vector(e, first + vector_start(row), x[row]);
    else
      UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) x[row][k] = in_load(e, first + vector_start(row) + k);
  }
  UNROLL for (int row = 0; row < ROWS; row++) marks[row] = mark_vector(e, m, x[row], picked[row], row, VECTOR_WIDTH);
}

// A row at a time, so that this rare case does not set the kernel's need for registers.
INLINE void mark_any_tile(const Env *e, local Shared *m, out_t picked[ROWS][VECTOR_WIDTH], uint marks[ROWS],
                          ulong first, uint count) {
  UNROLL for (int row = 0; row < ROWS; row++) {
    const uint held = sub_sat(count, vector_start(row));
    in_t x[VECTOR_WIDTH];
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (k < held) x[k] = in_load(e, first + vector_start(row) + k);
    marks[row] = mark_vector(e, m, x, picked[row], row, held);
  }
}

// Packs the kept elements in local memory, so that the writes to `out` are coalesced.
INLINE void pack_kept(local Shared *m, out_t picked[ROWS][VECTOR_WIDTH], uint marks[ROWS]) {
  group_sync();
  // A tile has fewer than 2**16 elements, so a vector's place shares a register with its marks.
  UNROLL for (int row = 0; row < ROWS; row++) if (vector_number(row))
    marks[row] |= (uint)m->scan.totals[vector_number(row) - 1] << 16;
  group_sync();
  UNROLL for (int row = 0; row < ROWS; row++) {
    uint place = marks[row] >> 16;
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (marks[row] >> k & 1) m->kept[place++] = picked[row][k];
  }
}

GROUP_KERNEL select_kept(ENV_PARAMS global void *state, ulong n, global const ulong *needed, ulong capacity,
                         uint ahead, uint counting) {
  OPEN_ENV;
  local Shared m;
  local LookBack look_back;
  const TileState tile_state = draw_tile(&look_back, state);
  const uint tile = tile_state.tile;
  const ulong first = (ulong)tile * TILE;
  const uint count = span_length(first, TILE, n);

  out_t picked[ROWS][VECTOR_WIDTH] __attribute__((aligned(16)));
  uint marks[ROWS];
  item_t before;
  const bool aligned = in_wide(e);
  if (count == TILE && (aligned || UNROLLED)) {
    SPECIALISED(aligned, mark_full_tile(aligned, e, &m, picked, marks, first))
  } else {
    mark_any_tile(e, &m, picked, marks, first, count);
  }
  const item_t total = fold_vectors(e, &m.scan, ROWS * GROUP, &before);
  if (!share_total(tile_state, counting, total))
    return;
  PREFETCH_TILE(in, tile, ahead, n)
  scan_vectors(e, &m.scan, ROWS * GROUP, before);
  pack_kept(&m, picked, marks);
  const item_t prefix = tile_prefix(e, &look_back, tile_state, total), start = tile ? prefix : 0;

  if (ITEM == 0 && first + count == n)
    length_store(e, 0, start + total);
  const uint written = output_fits(needed, capacity, n) ? total : 0;
  for (uint k = ITEM; k < written; k += GROUP)
    out_store(e, (ulong)start + k, m.kept[k]);
  end_together();
}
