// Writes `pick(x)` for each element x of `in` where `keep(x)`, in order, and their number to `length`.

#include "group/counts.cl"
#include "group/across_tiles.cl"

typedef union {
  TileScan scan;
  out_t kept[TILE];
} Shared;

// Bit k of `marks[row]` says that element k of the run is kept.
INLINE void mark_runs(bool whole, const Env *e, local Shared *m, out_t picked[ROWS][RUN], uint marks[ROWS],
                      ulong first, uint count) {
  in_t x[ROWS][RUN];
  // Without a test for each element, a view of neighbours loads each of them once, aligned or not.
  UNROLL for (int row = 0; row < ROWS; row++) {
    const ulong start = first + run_start(row);
    if (whole)
      in_load_run(e, start, x[row]);
    else if (UNROLLED && run_start(row) + RUN <= count)
      UNROLL for (int k = 0; k < RUN; k++) x[row][k] = in_load(e, start + k);
    else
      UNROLL for (int k = 0; k < RUN; k++) if (run_start(row) + k < count) x[row][k] = in_load(e, start + k);
  }
  UNROLL for (int row = 0; row < ROWS; row++) {
    marks[row] = 0;
    UNROLL for (int k = 0; k < RUN; k++) if (whole || run_start(row) + k < count) {
      marks[row] |= (uint)(keep(e, x[row][k]) != 0) << k;
      picked[row][k] = pick(e, x[row][k]);
    }
    keep_packed(picked[row], sizeof(out_t));
    m->scan.runs[run_number(row)] = popcount(marks[row]);
  }
}

// Packs the kept elements in local memory, so that the writes to `out` are coalesced.
INLINE void pack_kept(local Shared *m, out_t picked[ROWS][RUN], uint marks[ROWS]) {
  group_sync();
  // A tile has fewer than 2**16 elements, so a run's place shares a register with its marks.
  UNROLL for (int row = 0; row < ROWS; row++) if (run_number(row))
    marks[row] |= (uint)m->scan.runs[run_number(row) - 1] << 16;
  group_sync();
  UNROLL for (int row = 0; row < ROWS; row++) {
    uint place = marks[row] >> 16;
    UNROLL for (int k = 0; k < RUN; k++) if (marks[row] >> k & 1) m->kept[place++] = picked[row][k];
  }
}

GROUP_KERNEL select_kept(ENV_PARAMS global void *state, ulong n, global const ulong *needed, ulong capacity,
                         uint counting) {
  OPEN_ENV;
  local Shared m;
  local LookBack look_back;
  const Turn turn = take_turn(&look_back, state);
  const uint tile = turn.tile;
  const ulong first = (ulong)tile * TILE;
  const uint count = span_length(first, TILE, n);

  out_t picked[ROWS][RUN] __attribute__((aligned(16)));
  uint marks[ROWS];
  item_t before;
  const bool whole = count == TILE && in_wide(e);
  SPECIALISED(whole, mark_runs(whole, e, &m, picked, marks, first, count))
  const item_t total = fold_runs(e, &m.scan, ROWS * GROUP, &before);
  if (!share_total(turn, counting, total))
    return;
  scan_runs(e, &m.scan, ROWS * GROUP, before);
  pack_kept(&m, picked, marks);
  const item_t prefix = tile_prefix(e, &look_back, turn, total), start = tile ? prefix : 0;

  if (ITEM == 0 && first + count == n)
    length_store(e, 0, start + total);
  const uint written = output_fits(needed, capacity, n) ? total : 0;
  for (uint k = ITEM; k < written; k += GROUP)
    out_store(e, (ulong)start + k, m.kept[k]);
  end_together();
}
