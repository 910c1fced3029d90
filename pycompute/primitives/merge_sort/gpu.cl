// Stable merge sort of `keys` by `less`. A work-item sorts its own elements in registers, the work-group
// merges them in local memory, and passes merge the tiles as merging/pieces.cl lays out.
//
// With CHECKS_CUTS, `less` may be no order. A tile whose sort would lose an element is left as it was. A pass that
// loses one stops the later passes, so its input is still there for `undo_pass`.

#include "merging/pieces.cl"
#include "group/merge.cl"

// This work-item's places that lie from `start` to `end` of the tile, a bit for each.
INLINE uint own_bits(uint start, uint end) {
  const uint low = min(sub_sat(start, OWN_START), (uint)ITEMS_PER_THREAD);
  const uint high = min(sub_sat(end, OWN_START), (uint)ITEMS_PER_THREAD);
  return ((1u << high) - 1) >> low << low;
}

// Odd-even transposition, which is stable because it swaps only neighbours. Bit k of `joined` says that
// element k is in one segment with the element before it.
INLINE void sort_own(bool all_joined, const Env *e, local Tile *tile, uint joined) {
  element_t own[ITEMS_PER_THREAD];
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) own[k] = (tile->at + OWN_START)[k];
  UNROLL for (int round = 0; round < ITEMS_PER_THREAD; round++) {
    UNROLL for (int k = 1; k < ITEMS_PER_THREAD; k++) if ((k + round) % 2) {
      const element_t earlier = own[k - 1], later = own[k];
      const bool swapped = (all_joined || joined >> k & 1) && less(e, later, earlier);
      own[k - 1] = swapped ? later : earlier;
      own[k] = swapped ? earlier : later;
    }
  }
  put_own(true, tile, OWN_START, ITEMS_PER_THREAD, own);
}

#if SEGMENTED

#include "merge_sort/gpu_segment_order.cl"

// For each work-item, its places at which a segment starts, and the segment that holds its first place.
typedef struct {
  uint starts[GROUP];
  ushort2 reach[GROUP];
} Segments;

INLINE uint within_tile(ulong place, ulong first, uint count) {
  return min(sub_sat(place, first), (ulong)count);
}

// Returns this work-item's `joined` bits. Contains barriers.
INLINE uint find_segments(const Env *e, local Segments *m, global const Head *head, ulong first, uint count,
                          ulong offset_count) {
  const ulong low = head[0].next_offset, high = head[1].next_offset;
  const Segment own = segment_before(e, offset_beyond(e, low, high, first + OWN_START), offset_count);
  m->reach[ITEM] = (ushort2)(within_tile(own.start, first, count), within_tile(own.end, first, count));
  m->starts[ITEM] = 0;
  group_sync();
  for (ulong offset = low + ITEM; offset < high; offset += GROUP) {
    const uint place = offsets_load(e, offset) - first;
    if (place < count)
      atomic_or(&m->starts[place / ITEMS_PER_THREAD], 1u << place % ITEMS_PER_THREAD);
  }
  group_sync();
  const uint start = within_tile(offsets_load(e, 0), first, count);
  return own_bits(start, within_tile(offsets_load(e, offset_count - 1), first, count)) & ~m->starts[ITEM];
}

#endif

GROUP_KERNEL sort_tiles(ENV_PARAMS global Plan *plan, ulong n, ulong span, global const long *faults,
                        ulong offset_count) {
  OPEN_ENV;
  local Tile m;
#if SEGMENTED
  // A tile within a long segment is left to the radix sort.
  if (!plan->unsorted | (head_of(plan, get_group_id(0))->segment.start >= (get_group_id(0) + 1) * TILE))
    return;
#endif
  if (CHECKS_CUTS && !SEGMENTED && get_group_id(0) == 1)
    for (uint pass = ITEM; pass < MOST_PASSES; pass += GROUP)
      plan->stopped[pass] = false;
  clear_flaws(&m);
  const ulong tile = get_group_id(0), first = tile * TILE;
  const uint count = span_length(first, TILE, n);
  const range_runs all = {first, first, first, first + count};
  const bool whole = count == TILE, all_joined = whole && !SEGMENTED;
  SPECIALISED(whole, load_runs(whole, e, false, &m, all))
#if SEGMENTED
  local Segments segments;
  const uint joined = find_segments(e, &segments, head_of(plan, tile), first, count, offset_count);
#else
  const uint joined = own_bits(0, count);
  group_sync();
#endif
  SPECIALISED(all_joined, sort_own(all_joined, e, &m, joined))

  bool is_flawed = false;
  for (uint items = 1; items * ITEMS_PER_THREAD < count; items *= 2) {
    const uint leader = ITEM & -(2 * items), middle = min((leader + items) * ITEMS_PER_THREAD, count);
    uint start = leader * ITEMS_PER_THREAD, end = min(middle + items * ITEMS_PER_THREAD, count);
#if SEGMENTED
    // Only the segment that crosses the middle has anything to merge.
    const ushort2 reach = middle < count ? segments.reach[leader + items] : (ushort2)0;
    start = max(start, (uint)reach.x);
    end = start < middle ? min(end, (uint)reach.y) : 0;
#endif
    is_flawed |= merge_in_tile(e, &m, start, middle, end, all_joined);
  }
  if (any_flawed(&m, is_flawed))
    for (uint k = ITEM; k < count; k += GROUP)
      m.at[k] = keys_load(e, first + k);

  const Segment head = outer_segment(plan, n, TILE, tile, false);
  const Segment last = outer_segment(plan, n, TILE, tile, true);
  const uint spare_below = passes_of(head, TILE) % 2 ? span_length(first, TILE, head.end) : 0;
  const uint spare_from = passes_of(last, TILE) % 2 ? last.start - first : TILE;
  for (uint k = ITEM; k < count; k += GROUP) {
    const bool to_keys = spare_below <= k && k < spare_from;
    SPECIALISED(to_keys, range_put(e, to_keys, first + k, m.at[k]))
  }
  end_together();
}

INLINE ulong cut_at(const Env *e, Piece piece, ulong place) {
  const bool from_spare = piece.from_spare;
  ulong x;
  SPECIALISED(from_spare, x = range_merge_path(e, from_spare, piece.runs, place - piece.runs.x).x)
  return x;
}

// A piece that does not start its tile starts its segment, and needs no cut.
kernel void cut_tiles(ENV_PARAMS global Plan *plan, global ulong *cuts, ulong n, uint pass) {
  OPEN_ENV;
  const ulong tile = get_global_id(0);
  Piece piece;
#if SEGMENTED
  if (pass >= passes_due(plan))
    return;
#endif
  if (CHECKS_CUTS && plan->stopped[pass])
    return;
  if (tile * TILE < n && find_piece(outer_segment(plan, n, TILE, tile, false), TILE, tile, pass, &piece))
    cuts[tile] = cut_at(e, piece, piece.first);
}

typedef struct {
  Tile tile;
  ulong ends[2];
  uint stopped;
} Shared;

// Without `cuts` the work-group searches for itself.
INLINE void merge_piece(const Env *e, local Shared *m, global Plan *plan, global const ulong *cuts, uint pass,
                        ulong tile, Piece piece) {
  const range_runs runs = piece.runs;
  if (CHECKS_CUTS && ITEM == GROUP - 1)
    m->stopped = plan->stopped[pass];
  for (uint side = ITEM / PATH_LANES; side < 2; side += GROUP / PATH_LANES) {
    const ulong place = side ? piece.end : piece.first;
    if (place == runs.x || place == runs.y_end)
      m->ends[side] = side ? runs.x_end : runs.x;
    else if (cuts)
      m->ends[side] = cuts[tile + side];
    else // a pass that stopped may have left places unwritten
      m->ends[side] = CHECKS_CUTS && plan->stopped[pass]
                          ? runs.x
                          : warp_merge_path(e, piece.from_spare, runs, place - runs.x);
  }
  group_sync();
  const range_cut from = {m->ends[0], runs.y + piece.first - m->ends[0]};
  const ulong count = piece.end - piece.first;
  const bool stops = CHECKS_CUTS && (m->stopped || cuts_cross(m->ends[0], m->ends[1], count));
  const range_runs part = between_cuts(from, m->ends[1], stops ? 0 : count);
  if ((merge_part(e, piece.from_spare, &m->tile, part, piece.first) | stops) && ITEM == 0)
    atomic_or(&plan->stopped[pass + 1], 1);
}

// A pass over segments has two tasks for each tile: the piece of its first segment, and that of its last.
INLINE void run_task(const Env *e, local Shared *m, global Plan *plan, global const ulong *cuts, ulong n,
                     uint pass, ulong task) {
  const bool last = task >= DIVIDE_UP(n, TILE);
  const ulong tile = last ? task - DIVIDE_UP(n, TILE) : task;
  Piece piece;
  if (find_piece(outer_segment(plan, n, TILE, tile, last), TILE, tile, pass, &piece))
    merge_piece(e, m, plan, cuts, pass, tile, piece);
  group_sync();
}

#if SEGMENTED && PTX

// The host cannot know how few passes the segments need, and for a short input the idle launches would take
// most of the time. Tasks are drawn in order, so all that one waits for are already running.
GROUP_KERNEL merge_all_passes(ENV_PARAMS global Plan *plan, ulong n) {
  OPEN_ENV;
  local Shared m;
  local uint drawn;
  const uint tasks = 2 * DIVIDE_UP(n, TILE), passes = passes_due(plan);
  while (passes) {
    if (ITEM == 0) {
      const uint task = drawn = atomic_inc(&plan->drawn), earlier = task / tasks * tasks;
      for (uint ended = 0; task < passes * tasks && ended < earlier;)
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(ended) : "l"(&plan->ended) : "memory");
    }
    group_sync();
    const uint task = drawn;
    if (task >= passes * tasks)
      return;
    run_task(e, &m, plan, 0, n, task / tasks, task % tasks);
    if (ITEM == 0)
      asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(&plan->ended) : "memory");
  }
}

#endif

GROUP_KERNEL merge_tiles(ENV_PARAMS global Plan *plan, global const ulong *cuts, ulong n, uint pass) {
  OPEN_ENV;
  local Shared m;
#if SEGMENTED
  // Short segments need few of the passes, so each has few work-groups to start and end.
  const ulong tasks = pass < passes_due(plan) ? 2 * DIVIDE_UP(n, TILE) : 0;
  for (ulong task = get_group_id(0); task < tasks; task += get_num_groups(0))
    run_task(e, &m, plan, cuts, n, pass, task);
#else
  Piece piece;
  const ulong tile = get_group_id(0);
  find_piece(outer_segment(plan, n, TILE, tile, false), TILE, tile, pass, &piece);
  merge_piece(e, &m, plan, cuts, pass, tile, piece);
#if CHECKS_CUTS
  end_together();
#endif
#endif
}

#if CHECKS_CUTS

// Brings the input of the first pass that lost an element, if any did, to `keys`.
GROUP_KERNEL undo_pass(ENV_PARAMS global Plan *plan, ulong n, uint passes) {
  OPEN_ENV;
  uint pass = 0;
  while (pass < passes && !plan->stopped[pass + 1])
    pass++;
  for (ulong tile = get_group_id(0); pass < passes && tile * TILE < n; tile += get_num_groups(0))
    for (int last = 0; last <= SEGMENTED; last++) {
      Piece piece;
      if (find_piece(outer_segment(plan, n, TILE, tile, last), TILE, tile, pass, &piece) && piece.from_spare)
        for (ulong i = piece.first + ITEM; i < piece.end; i += GROUP)
          keys_store(e, i, spare_keys_load(e, i));
    }
}

#endif
