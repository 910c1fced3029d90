// For a direct table of a few `slices`. Neighbouring work-groups read the same rows, and each keeps those of its own
// slice.

#include "group_table/slices.cl"

#define UPDATE(c, kind) UPDATE_SLICE(c, kind, held##c[row][k])

GROUP_KERNEL aggregate_slices(ENV_PARAMS global keys_t *words, global uint *status, global ulong *cells, long origin,
                              uint slots, ulong shapes0, ulong shapes1, ulong shapes2, ulong shapes3, uint radix,
                              ulong n, ulong span, uint slot_stride, uint cell_stride, uint slices, uint size) {
  OPEN_ENV;
  OPEN_COLUMNS;
  OPEN_SLICE;
  const Table table = {words, status, origin, slots, 0, 0};
  const uint lowest = (uint)get_group_id(0) % slices * size;
  const ulong start = (uint)get_group_id(0) / slices * span, end = min(start + span, n);
  const bool wide = keys_wide(e) COLUMNS(IS_WIDE);
  bool fit = true;
  ROLLED for (ulong first = start; fit && first < end; first += TILE) {
    const uint count = span_length(first, TILE, end);
    uint found[ROWS][VECTOR_WIDTH];
    COLUMNS(DECLARE)
    LOAD_ROWS;
    EACH_HELD {
      const uint entry = found[row][k] - lowest;
      local uint *rows = (local uint *)room;
      if (fit && entry < size) {
        COLUMNS(UPDATE)
      }
    }
  }
  CLOSE_SLICE;
}
