// Up to LOCAL_SLOTS slots are counted in local memory and added up at the end; more go straight to global
// memory.

#include "group/tally.cl"
#include "histogram/common.cl"
#include "group/visit.cl"

INLINE int search_slot(const Ruler *r, int place, limits_t value) {
  // Limits that are nearly even leave at most one in doubt. Real data often lies on one, such as zero.
  if (max(r->survey.over, r->survey.under) < 1 << r->shift >> 1) {
    const int highest = max(highest_slot(r, place), 1);
    return highest - (!(value >= lower_limit(r, highest)) || (highest > r->bins && value == r->last));
  }
  int slot = first_open_slot(r, place);
  _Pragma("unroll 1") for (int open = open_slots(r); open > 1; open -= open / 2)
    slot += value >= lower_limit(r, slot + open / 2) ? open / 2 : 0;
  return settle(r, value, slot);
}

// What lies outside the limits may get either of the outer slots.
INLINE int slot_of(const Ruler *r, in_t value) {
  uint place = unbounded_estimate(r, value);
  if (place < (r->bins + 1) << r->shift) {
    const uint fraction = (place + r->survey.under) & ((1 << r->shift) - 1);
    if (fraction >= (uint)r->survey.over + r->survey.under)
      return place >> r->shift;
  } else {
    if (r->scale > 0 && place > unbounded_estimate(r, r->last))
      return 0;
    place = estimate(r, value);
  }
  return search_slot(r, place, value);
}

#define MOST_COPIES 16

// As many copies of each counter as fit, side by side: neighbours that add to one slot, or to two in one
// bank, would take turns.
INLINE uint copies_of(uint slots) { return min(1u << (31 - clz(LOCAL_SLOTS / slots)), (uint)MOST_COPIES); }

// Starts at a different copy for each slot, for the same reason.
INLINE uint sum_of_copies(local const uint *own, uint copies, uint slot) {
  uint sum = 0;
  for (uint k = 0; k < copies; k++)
    sum += own[slot * copies + ((k + slot) & (copies - 1))];
  return sum;
}

// Elements of one byte are counted by value, from LEAST_BYTE up, and only those 256 counts need a slot.
INLINE void count_span(const Env *e, local uint *own, const Ruler *r, global index_t *counters, ulong n,
                       ulong span) {
  const uint places = BYTES ? 256 : r->bins + 2, copies = copies_of(places);
  for (uint k = ITEM; k < places * copies; k += GROUP)
    own[k] = 0;
  group_sync();
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  local uint *copy = own + (ITEM & (copies - 1));
  VISIT_SPAN(in, value, start, end,
             atomic_inc(copy + copies * (BYTES ? (int)value - LEAST_BYTE : slot_of(r, value))))
  group_sync();
  for (uint place = ITEM; place < places; place += GROUP) {
    const uint count = sum_of_copies(own, copies, place);
    const uint slot = BYTES && count ? slot_of(r, (int)place + LEAST_BYTE) : place;
    if (count && slot && slot <= r->bins)
      tally(&counters[slot], count);
  }
}

GROUP_KERNEL count_locally(ENV_PARAMS global const limits_t *limits, uint bins, global const Survey *surveys,
                           uint surveyors, global index_t *counters, ulong n, ulong span) {
  OPEN_ENV;
  local uint own[LOCAL_SLOTS];
  const Ruler r = surveyed_ruler(e, limits, bins, surveys, surveyors);
  count_span(e, own, &r, counters, n, span);
}

#if PTX

// A whole histogram of few bins in one launch. Each work-group surveys its own copy of the limits, and the
// last to end writes the results. The counters follow the slots in `standing`, and are left zero as they were.
GROUP_KERNEL count_at_once(ENV_PARAMS global limits_t *limits, uint bins, uint even, global uchar *standing,
                           ulong n, ulong span) {
  OPEN_ENV;
  local uint own[LOCAL_SLOTS];
  local Survey all;
  local bool is_last;
  global index_t *counters = (global index_t *)(standing + PERSISTENT_SLOT_BYTES);
  limits += get_group_id(0) * (bins + 1);
  Ruler r = make_ruler(e, limits, bins);
  r.survey = survey_limits(e, &all, &r, limits, even, ITEM, GROUP);
  count_span(e, own, &r, counters, n, span);

  group_sync();
  if (ITEM == 0) {
    // Slot 0 counts nothing, so it serves to count the work-groups.
    uint ended;
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(ended)
                 : "l"(counters), "r"((uint)get_num_groups(0) - 1)
                 : "memory");
    is_last = ended == get_num_groups(0) - 1;
  }
  group_sync();
  if (!is_last)
    return;
  if (ITEM == 0)
    status_store(e, 0, r.survey.problems);
  for (uint b = ITEM; b <= bins; b += GROUP) {
    volatile global index_t *counter = counters + b + 1;
    if (!r.survey.problems)
      write_bin(e, b, bins, *counter);
    *counter = 0;
  }
}

#endif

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

GROUP_KERNEL count_globally(ENV_PARAMS global const limits_t *limits, uint bins, global const Survey *surveys,
                            uint surveyors, global index_t *counters, ulong n, ulong span) {
  OPEN_ENV;
  const Ruler r = surveyed_ruler(e, limits, bins, surveys, surveyors);
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  Streak streak = {0, 0};
  VISIT_SPAN(in, value, start, end, extend(&streak, slot_of(&r, value), bins, counters))
  if (streak.count)
    tally(&counters[streak.slot], streak.count);
}
