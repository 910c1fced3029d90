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

INLINE bool has_pattern_at(const Env *e, Search s, ulong i) {
#if HAS_PATTERN
  for (ulong k = 0; k < s.pattern_length; k++)
    if (!same(e, text_load(e, i + k), pattern_load(e, k)))
      return false;
#endif
  return true;
}

// How many steps into the span this work-item's first hit lies, or NO_OFFSET.
INLINE uint search_span(const Env *e, Search s, ulong start, ulong end);

INLINE void finish(const Env *e, ulong distance, ulong n, bool backward) {
  if (distance == NO_DISTANCE)
    out_store(e, 0, missing_load(e, 0));
  else
    out_store(e, 0, found_load(e, backward ? n - 1 - distance : distance));
}

// Without a counter there is a group for each span. Without `distances` there is only one group.
GROUP_KERNEL find(ENV_PARAMS global uint *counter, global ulong *distances, ulong n, ulong span, ulong spans,
                  uint wanted, uint backward, ulong pattern_length) {
  OPEN_ENV;
  const Search s = {wanted, backward, pattern_length};
  local uint drawn, nearest;
  if (ITEM == 0) {
    drawn = counter ? atomic_inc(counter) : get_group_id(0);
    nearest = NO_OFFSET;
  }
  group_sync();

  ulong distance = NO_DISTANCE;
  for (uint ticket = drawn; ticket < spans;) {
    // Drawn early, so that the counter's latency hides behind the loads.
    const uint next = ITEM == 0 && counter ? atomic_inc(counter) : SPOILED;
    const ulong start = (backward ? spans - 1 - ticket : ticket) * span, end = min(start + span, n);
    const uint offset = search_span(e, s, start, end);
    group_sync();
    if (offset != NO_OFFSET)
      atomic_min(&nearest, offset);
    if (ITEM == 0)
      drawn = next;
    group_sync();
    if (nearest != NO_OFFSET)
      distance = (backward ? n - end : start) + nearest;
    ticket = distance == NO_DISTANCE ? drawn : SPOILED;
  }

  if (ITEM != 0)
    return;
  if (counter && distance != NO_DISTANCE)
    atomic_or(counter, SPOILED);
  if (distances)
    distances[get_group_id(0)] = distance;
  else
    finish(e, distance, n, backward);
}

GROUP_KERNEL find_nearest(ENV_PARAMS global const ulong *distances, uint groups, ulong n, uint backward) {
  OPEN_ENV;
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
  finish(e, distance, n, backward);
}

#include "group/clear.cl"
