// Folds the totals that work-groups leave for their spans: with PTX they are in slots, and each is waited for,
// so its work-group must have started. Otherwise they are in an array that an earlier launch wrote.

#if PTX
#include "group/clear.cl"
#include "group/slots.cl"
#define span_total(k) wait_for(slots_of(state) + (k), tag)
#define leave_span_total(k, total) publish(slots_of(state) + (k), tag, total)
#else
#define span_total(k) ((global item_t *)state)[k]
#define leave_span_total(k, total) (span_total(k) = (total))
#endif

// Contains a barrier. With a `count` of zero there is no total.
INLINE item_t fold_totals(const Env *e, local GroupScan *m, global void *state, uint tag, uint from,
                          uint count) {
  const uint each = max(DIVIDE_UP(count, GROUP), 1u), first = ITEM * each;
  item_t total, unused;
  for (uint k = first; k < first + each && k < count; k++) {
    const item_t next = span_total(from + k);
    total = k == first ? next : op(e, total, next);
  }
  return group_scan(e, m, total, DIVIDE_UP(count, each), &unused);
}
