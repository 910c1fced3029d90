// Up to LOCAL_SLOTS slots are counted in local memory and added up at the end; more go straight to global
// memory.

#include "group/tally.cl"
#include "histogram.cl"
#include "tiles/visit.cl"

INLINE int slot_of(const Ruler *r, in_t value) {
  const int place = estimate(r, value);
  // Unlike `lowest_slot` this may be negative, and then differs from the highest.
  int slot = (place - r->survey.over) >> r->shift;
  if (slot != highest_slot(r, place)) {
    slot = first_open_slot(r, place);
    _Pragma("unroll 1") for (int open = open_slots(r); open > 1; open -= open / 2)
      slot += value >= lower_limit(r, slot + open / 2) ? open / 2 : 0;
    slot = settle(r, value, slot);
  }
  return slot;
}

GROUP_KERNEL count_locally(ENV_PARAMS global const in_t *limits, uint bins, global const Survey *surveys,
                           uint surveyors, global index_t *counters, ulong n, ulong span) {
  OPEN_ENV;
  local uint own[LOCAL_SLOTS];
  const Ruler r = surveyed_ruler(e, limits, bins, surveys, surveyors);
  for (uint slot = ITEM; slot < bins + 2; slot += GROUP)
    own[slot] = 0;
  group_sync();
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  VISIT_SPAN(in, value, start, end, atomic_inc(&own[slot_of(&r, value)]))
  group_sync();
  for (uint slot = ITEM + 1; slot <= bins; slot += GROUP)
    if (own[slot])
      tally(&counters[slot], own[slot]);
}

// Repeats of one slot are added at once, since atomics on one address take turns.
typedef struct {
  int slot;
  uint count;
} Streak;

INLINE void extend(Streak *streak, int slot, uint bins, global index_t *counters) {
  if (slot == 0 || slot > bins)
    return;
  if (slot != streak->slot && streak->count) {
    tally(&counters[streak->slot], streak->count);
    streak->count = 0;
  }
  streak->slot = slot;
  streak->count++;
}

GROUP_KERNEL count_globally(ENV_PARAMS global const in_t *limits, uint bins, global const Survey *surveys,
                            uint surveyors, global index_t *counters, ulong n, ulong span) {
  OPEN_ENV;
  const Ruler r = surveyed_ruler(e, limits, bins, surveys, surveyors);
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  Streak streak = {0, 0};
  VISIT_SPAN(in, value, start, end, extend(&streak, slot_of(&r, value), bins, counters))
  if (streak.count)
    tally(&counters[streak.slot], streak.count);
}
