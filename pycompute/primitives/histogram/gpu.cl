// Up to LOCAL_SLOTS slots are counted in local memory and added up at the end; more go straight to global
// memory.

#include "group/tally.cl"
#include "histogram/common.cl"
#include "group/visit.cl"

INLINE int search_slot(const BinMap *map, int place, limits_t value) {
  // Limits that are nearly even leave at most one in doubt. Real data often lies on one, such as zero.
  if (max(map->error.over, map->error.under) < 1 << map->shift >> 1) {
    const int highest = max(highest_slot(map, place), 1);
    return highest - (!(value >= lower_limit(map, highest)) || (highest > map->bins && value == map->last));
  }
  int slot = first_open_slot(map, place);
  _Pragma("unroll 1") for (int open = open_slots(map); open > 1; open -= open / 2)
    slot += value >= lower_limit(map, slot + open / 2) ? open / 2 : 0;
  return settle(map, value, slot);
}

// What lies outside the limits may get either of the outer slots.
INLINE int slot_of(const BinMap *map, in_t value) {
  uint place = unbounded_estimate(map, value);
  if (place < (map->bins + 1) << map->shift) {
    const uint fraction = (place + map->error.under) & ((1 << map->shift) - 1);
    if (fraction >= (uint)map->error.over + map->error.under)
      return place >> map->shift;
  } else {
    if (map->scale > 0 && place > unbounded_estimate(map, map->last))
      return 0;
    place = estimate(map, value);
  }
  return search_slot(map, place, value);
}

#define MOST_COPIES 16

// As many copies of each counter as fit, side by side: neighbours that add to one slot, or to two in one
// bank, would be serialised.
INLINE uint copies_of(uint slots) { return min(1u << (31 - clz(LOCAL_SLOTS / slots)), (uint)MOST_COPIES); }

// Starts at a different copy for each slot, for the same reason.
INLINE uint sum_of_copies(local const uint *own, uint copies, uint slot) {
  uint sum = 0;
  for (uint k = 0; k < copies; k++)
    sum += own[slot * copies + ((k + slot) & (copies - 1))];
  return sum;
}

// Elements of one byte are counted by value, from LEAST_BYTE up, and only those 256 counts need a slot.
INLINE void count_span(const Env *e, local uint *own, const BinMap *map, global index_t *counters, ulong n,
                       ulong span) {
  const uint places = BYTES ? 256 : map->bins + 2, copies = copies_of(places);
  for (uint k = ITEM; k < places * copies; k += GROUP)
    own[k] = 0;
  group_sync();
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  local uint *copy = own + (ITEM & (copies - 1));
  VISIT_SPAN(in, value, start, end,
             atomic_inc(copy + copies * (BYTES ? (int)value - LEAST_BYTE : slot_of(map, value))))
  group_sync();
  for (uint place = ITEM; place < places; place += GROUP) {
    const uint count = sum_of_copies(own, copies, place);
    const uint slot = BYTES && count ? slot_of(map, (int)place + LEAST_BYTE) : place;
    if (count && slot && slot <= map->bins)
      tally(&counters[slot], count);
  }
}

GROUP_KERNEL count_locally(ENV_PARAMS global const limits_t *limits, uint bins, global const ErrorBounds *errors,
                           uint parts, global index_t *counters, ulong n, ulong span) {
  OPEN_ENV;
  local uint own[LOCAL_SLOTS];
  const BinMap map = measured_bin_map(e, limits, bins, errors, parts);
  count_span(e, own, &map, counters, n, span);
}

#if PTX

// A whole histogram of few bins in one launch. Each work-group measures its own copy of the limits, and the
// last to end writes the results. The counters follow the slots in `persistent`, and are left zero as they were.
GROUP_KERNEL count_at_once(ENV_PARAMS global limits_t *limits, uint bins, uint even, global uchar *persistent,
                           ulong n, ulong span) {
  OPEN_ENV;
  local uint own[LOCAL_SLOTS];
  local ErrorBounds all;
  local bool is_last;
  global index_t *counters = (global index_t *)(persistent + PERSISTENT_SLOT_BYTES);
  limits += get_group_id(0) * (bins + 1);
  BinMap map = make_bin_map(e, limits, bins);
  map.error = measure_limits(e, &all, &map, limits, even, ITEM, GROUP);
  count_span(e, own, &map, counters, n, span);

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
    status_store(e, 0, map.error.problems);
  for (uint b = ITEM; b <= bins; b += GROUP) {
    volatile global index_t *counter = counters + b + 1;
    if (!map.error.problems)
      write_bin(e, b, bins, *counter);
    *counter = 0;
  }
}

#endif

// Repeats of one slot are added at once, since atomics on one address are serialised.
typedef struct {
  int slot;
  uint count;
} Run;

INLINE void extend_run(Run *run, int slot, uint bins, global index_t *counters) {
  if (slot == 0 || slot > bins)
    return;
  if (slot != run->slot && run->count) {
    tally(&counters[run->slot], run->count);
    run->count = 0;
  }
  run->slot = slot;
  run->count++;
}

GROUP_KERNEL count_globally(ENV_PARAMS global const limits_t *limits, uint bins, global const ErrorBounds *errors,
                            uint parts, global index_t *counters, ulong n, ulong span) {
  OPEN_ENV;
  const BinMap map = measured_bin_map(e, limits, bins, errors, parts);
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  Run run = {0, 0};
  VISIT_SPAN(in, value, start, end, extend_run(&run, slot_of(&map, value), bins, counters))
  if (run.count)
    tally(&counters[run.slot], run.count);
}
