// Folds `in` by `op` between each two `offsets`. A piece (see segmented_reduce/common.cl) is the span of one
// work-group, which writes the segments that end in it. It also leaves the total of the segment that it leaves open,
// for the work-group that holds the end. Each element is read once.

#include "segmented_reduce/common.cl"

typedef in_t item_t;
#define combine op

#include "group/scan.cl"
#include "group/span_totals.cl"
#include "segmented_reduce/gpu_parts.cl"

typedef struct {
  GroupScan scan;
  item_t lead; // the total before the span's first boundary, if there is an element there
  Part long_parts[GROUP];
  ushort long_owners[GROUP];
  uint long_count;
} Shared;

// Folds the segment that is still open at the span's end. The offsets may be unchecked, so the part is clamped.
INLINE item_t fold_open(const Env *e, local Shared *m, Span span, ulong boundaries) {
  Part part = {0, 0};
  if (span.high && span.high < boundaries)
    part = (Part){clamp(offset_at(e, span.high - 1), span.start, span.end - 1) - span.start,
                  span.end - span.start};
  return fold_together(e, &m->scan, span, part);
}

INLINE void end_part(const Env *e, local Shared *m, Span span, ulong boundary, item_t total) {
  if (boundary == span.low)
    m->lead = total;
  else
    end_segment(e, boundary, total);
}

INLINE Part part_before(const Env *e, Span span, ulong boundary) {
  if (boundary >= span.high)
    return (Part){0, 0};
  return (Part){sub_sat(offset_at(e, boundary - 1), span.start), offset_at(e, boundary) - span.start};
}

// The lanes that fold one part together: as many as load an average part at once. It is 1 if there are too few parts
// to keep a warp busy.
INLINE uint sub_warp_size(Span span) {
  const uint parts = min(span.high - span.low, (ulong)UINT_MAX);
  if (parts < LARGEST_SUB_WARP || LARGEST_SUB_WARP == 1)
    return 1;
  const uint loads = (uint)(span.end - span.start) / (SUB_WARP_ROWS * VECTOR_WIDTH) / parts;
  return min(1u << (32 - clz(loads)), (uint)LARGEST_SUB_WARP);
}

// Each work-item takes the part before one boundary of a batch. It lists a long one for the whole work-group.
INLINE void fold_parts(const Env *e, local Shared *m, Span span) {
  const uint sub_warp = sub_warp_size(span);
  ulong batch = max(span.low, (ulong)1);
  for (Part next = part_before(e, span, batch + ITEM); batch < span.high; batch += GROUP) {
    const ulong boundary = batch + ITEM;
    const Part part = next;
    next = part_before(e, span, boundary + GROUP);
    if (ITEM == 0)
      m->long_count = 0;
    group_sync();

    // More parts keep more sub-warps busy, so a part must then be longer to be worth the whole work-group.
    const uint longest = sub_warp * SUB_WARP_ROWS * VECTOR_WIDTH * (2 + span_length(batch, GROUP, span.high) / 16);
    const bool is_long = part.to - part.from > longest, is_short = part.from < part.to && !is_long;
    const item_t own = fold_in_sub_warps(e, span, is_short ? part : (Part){0, 0}, sub_warp);
    if (is_short) {
      end_part(e, m, span, boundary, own);
    } else if (is_long) {
      const uint place = atomic_inc(&m->long_count);
      m->long_parts[place] = part;
      m->long_owners[place] = ITEM;
    } else if (span.low < boundary && boundary < span.high) {
      end_empty_segment(e, boundary);
    }
    group_sync();

    const uint count = m->long_count;
    for (uint k = 0; k < count; k++) {
      const item_t total = fold_together(e, &m->scan, span, m->long_parts[k]);
      if (ITEM == 0)
        end_part(e, m, span, batch + m->long_owners[k], total);
    }
    group_sync();
  }
}

// Ends the segment that runs into span `number`, if that holds its end. Contains a barrier.
INLINE void end_crossing(const Env *e, local Shared *m, Span span, uint number, uint length, global void *state,
                         uint tag) {
  const bool crosses = span.low && span.low < span.high;
  const uint first = crosses ? offset_at(e, span.low - 1) / length : number;
  const item_t before = fold_totals(e, &m->scan, state, tag, first, number - first);
  if (crosses && ITEM == 0)
    end_segment(e, span.low, offset_at(e, span.low) > span.start ? op(e, before, m->lead) : before);
}

#if PTX

#include "segmented_reduce/gpu_error_flag.cl"

// The work of `first_boundary_from`, by one warp.
INLINE ulong search_boundaries(const Env *e, ulong first, ulong boundaries) {
  ulong low = 0, high = boundaries;
  while (low < high) {
    const ulong step = DIVIDE_UP(high - low, WARP), probe = low + LANE * step + step - 1;
    low += step * lowest_bit(lanes_where(probe >= high || offset_at(e, probe) >= first));
    high = min(high, low + step - 1);
  }
  return low;
}

// The work-groups with the first `checkers` tickets count the bad offsets, so that one launch does all.
GROUP_KERNEL fold_at_once(ENV_PARAMS global void *state, ulong n, uint length, ulong boundaries, uint checkers) {
  OPEN_ENV;
  local Shared m;
  local Ticket shared_ticket;
  local ulong found, owned[2];
  global ulong *counts = (global ulong *)(slots_of(state) + get_num_groups(0) - checkers);
  const Ticket ticket = share_ticket(&shared_ticket, state, ITEM == 0 ? request_ticket(state) : 0);
  if (ticket.number < checkers) {
    count_faults(e, &found, counts, checkers, boundaries, ticket);
    return;
  }

  const uint number = ticket.number - checkers, tag = ticket.tag;
  const ulong start = number * (ulong)length, end = min(start + length, n);
  if (WARP_ID < 2) {
    const ulong edge = WARP_ID ? end : start;
    owned[WARP_ID] = edge < n ? search_boundaries(e, edge, boundaries) : boundaries;
  }
  group_sync();

  const Span span = {start, end, owned[0], owned[1]};
  const item_t open = fold_open(e, &m, span, boundaries);
  if (ITEM == 0)
    publish(slots_of(state) + number, tag, open);
  if (has_faults(counts, checkers, tag))
    return;
  fold_parts(e, &m, span);
  end_crossing(e, &m, span, number, length, state, tag);
}

#else

// With bad offsets it has no boundaries.
INLINE Span own_span(const Env *e, global const ulong *owned, ulong n, ulong length) {
  const ulong number = get_group_id(0), start = number * length;
  const bool faulty = faults_load(e, 0);
  return (Span){start, min(start + length, n), faulty ? 0 : owned[number], faulty ? 0 : owned[number + 1]};
}

// `totals` gets each span's open total, and then each one's lead.
GROUP_KERNEL fold_segments(ENV_PARAMS global const ulong *owned, global item_t *totals, ulong n, ulong length) {
  OPEN_ENV;
  local Shared m;
  const Span span = own_span(e, owned, n, length);
  const item_t open = fold_open(e, &m, span, owned[get_num_groups(0)]);
  fold_parts(e, &m, span);
  if (ITEM == 0) {
    totals[get_group_id(0)] = open;
    totals[get_num_groups(0) + get_group_id(0)] = m.lead;
  }
}

GROUP_KERNEL join_spans(ENV_PARAMS global const ulong *owned, global item_t *totals, ulong n, ulong length) {
  OPEN_ENV;
  local Shared m;
  if (ITEM == 0)
    m.lead = totals[get_num_groups(0) + get_group_id(0)];
  end_crossing(e, &m, own_span(e, owned, n, length), get_group_id(0), length, totals, 0);
}

#endif

#include "segmented_reduce/operator_check.cl"
