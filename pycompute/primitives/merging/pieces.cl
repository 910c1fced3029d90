// How a merge sort divides `keys`, which is one segment or, if SEGMENTED, those between the `offsets`.
//
// Tiles of `span` elements cut the segments into pieces, and each piece is sorted first. That finishes a
// segment that lies within a tile. The pieces of any other are merged in pairs, pass by pass, to and fro
// between `keys` and `spare_keys`. They start on the side from which their last pass ends in `keys`.

typedef keys_t element_t;

INLINE element_t range_at(const Env *e, bool from_spare, bool of_y, ulong i) {
  return from_spare ? spare_keys_load(e, i) : keys_load(e, i);
}

#if CONTIGUOUS
INLINE global const element_t *range_address(const Env *e, bool from_spare, bool of_y, ulong i) {
  return from_spare ? spare_keys_address(e, i) : keys_address(e, i);
}
#endif

INLINE void range_put(const Env *e, bool from_spare, ulong i, element_t value) {
  from_spare ? keys_store(e, i, value) : spare_keys_store(e, i, value);
}

#include "merging/ranges.cl"
#include "merging/long_segments.cl"

// What holds the first element of a tile. A long segment stands here as an empty one at its end.
typedef struct {
  Segment segment;
  ulong next_offset;
} Head;

#define MOST_PASSES 64

// With SEGMENTED the heads follow it, one more than there are tiles. Otherwise only `stopped` is used, if anything.
typedef struct {
  uint passes;
  uint drawn, ended; // tasks of `merge_all_passes`
  uint unsorted;     // from merge_sort/gpu_segment_order.cl
  uint slot_bits, unused;
  uint stopped[MOST_PASSES]; // whether the cuts of an earlier pass crossed (merge_sort/gpu.cl)
} Plan;

INLINE global Head *head_of(global Plan *plan, ulong tile) { return (global Head *)(plan + 1) + tile; }

INLINE uint passes_of(Segment segment, ulong span) {
  return segment.start < segment.end ? 64 - clz((segment.end - 1) / span - segment.start / span) : 0;
}

// The segment that holds the first element of the tile. Besides that one, only a `last` segment that starts
// within the tile can go beyond it. Where there is none, the result is empty.
INLINE Segment outer_segment(global Plan *plan, ulong n, ulong span, ulong tile, bool last) {
  const Segment none = {0, 0};
#if SEGMENTED
  const Segment segment = head_of(plan, tile + last)->segment;
  return !last || (tile * span < segment.start && segment.start < (tile + 1) * span) ? segment : none;
#else
  const Segment all = {0, n};
  return last ? none : all;
#endif
}

// One tile's share of a pass over a segment: it writes `first` to `end` of the merge of `runs`.
typedef struct {
  range_runs runs;
  ulong first, end;
  bool from_spare;
} Piece;

INLINE bool find_piece(Segment segment, ulong span, ulong tile, uint pass, Piece *piece) {
  const uint passes = passes_of(segment, span);
  const ulong width = span << pass, rank = tile - segment.start / span;
  const ulong base = (tile - (rank & ((2ul << pass) - 1))) * span;
  piece->runs.x = max(base, segment.start);
  piece->runs.x_end = piece->runs.y = min(base + width, segment.end);
  piece->runs.y_end = min(base + 2 * width, segment.end);
  piece->first = max(tile * span, segment.start);
  piece->end = min((tile + 1) * span, segment.end);
  piece->from_spare = (passes - pass) % 2;
  return pass < passes;
}

#if SEGMENTED

#include "group/clear.cl"
#include "group/count_bad.cl"

// The first offset from `low` to `high` that is beyond `place`.
INLINE ulong offset_beyond(const Env *e, ulong low, ulong high, ulong place) {
  while (low < high) {
    const ulong middle = (low + high) / 2;
    if ((ulong)offsets_load(e, middle) <= place)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

INLINE Segment segment_before(const Env *e, ulong offset, ulong offset_count) {
  Segment segment = {0, 0};
  if (0 < offset && offset < offset_count) {
    segment.start = offsets_load(e, offset - 1);
    segment.end = offsets_load(e, offset);
  }
  return segment;
}

// Bad offsets count as none at all, so that nothing moves.
INLINE ulong usable_offsets(global const long *faults, ulong offset_count) {
  return *faults ? 0 : offset_count;
}

INLINE void plan_tile(const Env *e, global Plan *plan, ulong tile, ulong span, ulong usable, uint slot_bits) {
  const ulong next_offset = offset_beyond(e, 0, usable, tile * span);
  Head head = {segment_before(e, next_offset, usable), next_offset};
  if (is_long(head.segment, slot_bits))
    head.segment.start = head.segment.end;
  if (tile == 0)
    plan->slot_bits = slot_bits;
  *head_of(plan, tile) = head;
  if (head.segment.end <= (tile + 1) * span)
    atomic_max(&plan->passes, passes_of(head.segment, span));
}

kernel void plan_tiles(ENV_PARAMS global Plan *plan, ulong tiles, ulong span, global const long *faults,
                       ulong offset_count, uint slot_bits) {
  OPEN_ENV;
  if (get_global_id(0) <= tiles)
    plan_tile(e, plan, get_global_id(0), span, usable_offsets(faults, offset_count), slot_bits);
}

// For few offsets and tiles, one work-group checks the offsets, clears the plan and makes it.
kernel void plan_at_once(ENV_PARAMS global Plan *plan, ulong tiles, ulong span, global long *faults,
                         ulong offset_count, uint slot_bits) {
  OPEN_ENV;
  local uint found;
  for (uint k = ITEM; k < sizeof(Plan) / 4; k += get_local_size(0))
    ((global uint *)plan)[k] = 0;
  const uint bad = count_bad(e, &found, offset_count);
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (ITEM == 0)
    *faults = bad;
  for (uint tile = ITEM; tile <= tiles; tile += get_local_size(0))
    plan_tile(e, plan, tile, span, bad ? 0 : offset_count, slot_bits);
}

// With `skips_sorted`, the table is left empty unless the plan knows of a segment that is out of order.
kernel void find_long_segments(ENV_PARAMS global const Plan *plan, global Segment *table, ulong slots,
                               global const long *faults, ulong offset_count, uint skips_sorted) {
  OPEN_ENV;
  const ulong slot = get_global_id(0);
  const ulong usable = skips_sorted && !plan->unsorted ? 0 : usable_offsets(faults, offset_count);
  if (slot >= slots)
    return;
  const Segment segment = segment_before(e, offset_beyond(e, 0, usable, slot << plan->slot_bits), usable);
  table[slot] = is_long(segment, plan->slot_bits) ? segment : (Segment){0, 0};
}

#endif
