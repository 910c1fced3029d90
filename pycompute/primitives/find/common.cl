// Finds the first position i at which the bool range `in` is `wanted`, or with `backward` the last, and
// stores `found[i]`; if there is none, `missing[0]`. With HAS_PATTERN, `pattern` must also occur in `text` at
// i.
//
// Work-groups draw spans of the input from a counter, in the order of the search. A work-group with a hit sets the
// counter's top bit, SPOILED, so the others finish the spans that they hold and draw no more.

#define SPOILED 0x80000000u
#define NO_OFFSET UINT_MAX
#define NO_DISTANCE ULONG_MAX

typedef struct {
  bool wanted, backward;
  ulong pattern_length;
} Search;

INLINE bool is_wanted(Search s, in_t flag) { return (flag != 0) == s.wanted; }

INLINE bool matches_pattern(const Env *e, Search s, ulong i) {
#if HAS_PATTERN
  for (ulong k = 0; k < s.pattern_length; k++)
    if (!same(e, text_load(e, i + k), pattern_load(e, k)))
      return false;
#endif
  return true;
}

#if CAN_FAULT
// Work-groups look past the first hit, where nothing may fault. So the search takes a fault for a hit, and only
// the position that wins is evaluated again, to report it.
#define CATCHING(inner, site) uint site = 0; Env inner = *e; inner.pc_caught = &site

INLINE in_t reporting_load(const Env *e, ulong i) { return in_load(e, i); }

INLINE in_t flag_or_fault(const Env *e, Search s, ulong i) {
  CATCHING(inner, site);
  const in_t flag = in_load(&inner, i);
  return site ? s.wanted : flag;
}

INLINE bool has_pattern_at(const Env *e, Search s, ulong i) {
  CATCHING(inner, site);
  return matches_pattern(&inner, s, i) || site;
}

#undef in_load
#undef in_wide
#define in_load(e, i) flag_or_fault(e, s, i)
#define in_wide(e) false
#else
#define has_pattern_at matches_pattern
#endif

// How many steps into the span this work-item's first hit lies, or NO_OFFSET.
INLINE uint search_span(const Env *e, Search s, ulong start, ulong end);

INLINE void finish(const Env *e, Search s, ulong distance, ulong n) {
  const ulong i = s.backward ? n - 1 - distance : distance;
#if CAN_FAULT
  if (distance != NO_DISTANCE)
    HAS_PATTERN ? matches_pattern(e, s, i) : reporting_load(e, i);
#endif
  if (distance == NO_DISTANCE)
    out_store(e, 0, missing_load(e, 0));
  else
    out_store(e, 0, found_load(e, i));
}

typedef struct {
  uint drawn, nearest;
} Shared;

// The distance of this work-group's nearest hit. Without a counter there is a group for each span. Contains barriers.
INLINE ulong search_spans(const Env *e, local Shared *m, Search s, global uint *counter, ulong n, ulong span,
                          ulong spans) {
  if (ITEM == 0) {
    m->drawn = counter ? atomic_inc(counter) : get_group_id(0);
    m->nearest = NO_OFFSET;
  }
  group_sync();

  ulong distance = NO_DISTANCE;
  for (uint ticket = m->drawn; ticket < spans;) {
    // Drawn early, so that the counter's latency hides behind the loads.
    const uint next = ITEM == 0 && counter ? atomic_inc(counter) : SPOILED;
    const ulong start = (s.backward ? spans - 1 - ticket : ticket) * span, end = min(start + span, n);
    const uint offset = search_span(e, s, start, end);
    group_sync();
    if (offset != NO_OFFSET)
      atomic_min(&m->nearest, offset);
    if (ITEM == 0)
      m->drawn = next;
    group_sync();
    if (m->nearest != NO_OFFSET)
      distance = (s.backward ? n - end : start) + m->nearest;
    ticket = distance == NO_DISTANCE ? m->drawn : SPOILED;
  }
  if (ITEM == 0 && counter && distance != NO_DISTANCE)
    atomic_or(counter, SPOILED);
  return distance;
}

#if PTX

typedef ulong item_t;
INLINE item_t op(const Env *e, item_t a, item_t b) { return min(a, b); }
#define combine op

#include "group/scan.cl"
#include "group/span_totals.cl"

// The last work-group to start waits for the others' distances, and then leaves the counter zero for the next launch.
GROUP_KERNEL find_at_once(ENV_PARAMS global void *state, ulong n, ulong span, ulong spans, uint wanted, uint backward,
                          ulong pattern_length) {
  OPEN_ENV;
  const Search s = {wanted, backward, pattern_length};
  local Shared m;
  local GroupScan scan;
  local Ticket shared_ticket;
  global uint *counter = get_num_groups(0) < spans ? &((global Header *)state)->counter : 0;
  const ulong requested = ITEM == 0 ? request_ticket(state) : 0;
  ulong distance = search_spans(e, &m, s, counter, n, span, spans);
  const Ticket ticket = share_ticket(&shared_ticket, state, requested);
  if (ITEM == 0) {
    if (counter)
      device_fence();
    publish(slots_of(state) + get_group_id(0), ticket.tag, distance);
  }
  if (ticket.number != get_num_groups(0) - 1)
    return;
  distance = fold_totals(e, &scan, state, ticket.tag, 0, get_num_groups(0));
  if (ITEM != 0)
    return;
  if (counter) {
    device_fence();
    store_shared_uint(counter, 0);
  }
  finish(e, s, distance, n);
}

#else

// Without `distances` there is only one group.
GROUP_KERNEL find(ENV_PARAMS global uint *counter, global ulong *distances, ulong n, ulong span, ulong spans,
                  uint wanted, uint backward, ulong pattern_length) {
  OPEN_ENV;
  const Search s = {wanted, backward, pattern_length};
  local Shared m;
  const ulong distance = search_spans(e, &m, s, counter, n, span, spans);
  if (ITEM != 0)
    return;
  if (distances)
    distances[get_group_id(0)] = distance;
  else
    finish(e, s, distance, n);
}

GROUP_KERNEL find_nearest(ENV_PARAMS global const ulong *distances, uint groups, ulong n, uint backward,
                          ulong pattern_length) {
  OPEN_ENV;
  const Search s = {true, backward, pattern_length};
  local ulong shares[GROUP];
  ulong distance = NO_DISTANCE;
  for (uint k = ITEM; k < groups; k += GROUP)
    distance = min(distance, distances[k]);
  shares[ITEM] = distance;
  group_sync();
  if (ITEM != 0)
    return;
  for (uint k = 1; k < GROUP; k++)
    distance = min(distance, shares[k]);
  finish(e, s, distance, n);
}

#include "group/clear.cl"

#endif
