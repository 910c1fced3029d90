// Folds `in` by `op` between each two `offsets`. A piece (see segmented_reduce/common.cl) is the span of one
// work-group, which writes the segments that end in it. It also leaves the total of the segment that it leaves open,
// for the work-group that holds the end. Each element is read once.

#include "segmented_reduce/common.cl"

typedef in_t item_t;
#define combine op

#include "group/scan.cl"
#include "group/span_totals.cl"

// What a span has of one segment, counted from the span's start.
typedef struct {
  uint from, to;
} Part;

typedef struct {
  ulong start, end;
  ulong low, high; // its boundaries
} Span;

INLINE Part part_before(const Env *e, Span span, ulong boundary) {
  if (boundary >= span.high)
    return (Part){0, 0};
  return (Part){sub_sat(offset_at(e, boundary - 1), span.start), offset_at(e, boundary) - span.start};
}

// `lead` gets the total before the span's first boundary, if there is an element there.
INLINE void end_part(const Env *e, local item_t *lead, Span span, ulong boundary, item_t total) {
  if (boundary == span.low)
    *lead = total;
  else
    end_segment(e, boundary, total);
}

INLINE void end_empty_part(const Env *e, Span span, ulong boundary) {
  if (boundary > span.low)
    end_empty_segment(e, boundary);
}

#include "segmented_reduce/gpu_long_part.cl"
#include "segmented_reduce/gpu_short_parts.cl"

typedef struct {
  Stage stage;
  GroupScan scan;
  item_t lead;
} Shared;

// From this mean length on, it is quicker to fold one part after another than to stage them.
#define LONG_PART 1024

// Folds the parts of span `number`. The open one goes first, since a later work-group may wait for its total.
// Contains barriers.
INLINE void fold_parts(const Env *e, local Shared *m, Span span, ulong boundaries, uint number, global void *state,
                       uint tag) {
  const ulong low = max(span.low, (ulong)1), count = sub_sat(span.high, low);
  const bool is_open = span.high && span.high < boundaries;
  const uint last_end = span.high ? sub_sat(offset_at(e, span.high - 1), span.start) : 0;
  const Part closed = {part_before(e, span, low).from, last_end};
  const bool are_short = (closed.to - closed.from) / LONG_PART < count;

  Part part = is_open ? (Part){last_end, span.end - span.start} : part_before(e, span, low);
  for (ulong turn = !is_open; turn <= (are_short ? 0 : count); turn++) {
    const Part next = part_before(e, span, low + turn);
    const item_t total = fold_long_part(e, &m->scan, span, part);
    if (ITEM == 0) {
      if (!turn)
        leave_span_total(number, total);
      else if (part.from < part.to)
        end_part(e, &m->lead, span, low + turn - 1, total);
      else
        end_empty_part(e, span, low + turn - 1);
    }
    part = next;
  }
  fold_short_parts(e, &m->stage, &m->lead, span, closed, are_short);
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
  // The span's front arrives during the search.
  if (start + ITEM * in_PER_LINE < end)
    in_fetch(e, start + ITEM * in_PER_LINE);
  if (WARP_ID < 2) {
    const ulong edge = WARP_ID ? end : start;
    owned[WARP_ID] = edge < n ? search_boundaries(e, edge, boundaries) : boundaries;
  }
  group_sync();

  if (has_faults(counts, checkers, tag))
    return;
  const Span span = {start, end, owned[0], owned[1]};
  fold_parts(e, &m, span, boundaries, number, state, tag);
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
  fold_parts(e, &m, own_span(e, owned, n, length), owned[get_num_groups(0)], get_group_id(0), totals, 0);
  if (ITEM == 0)
    totals[get_num_groups(0) + get_group_id(0)] = m.lead;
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
