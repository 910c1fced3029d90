// Scan across the work-items of a group: each logical warp scans its items, and then every work-item folds the
// totals of the warps before its own. A logical warp is the hardware's with PTX, and else 16 consecutive work-items.
//
// The including file defines `item_t` and an associative `combine(e, earlier, later)`. It needs no
// identity: only the first `active` work-items hold an item, and `combine` never sees the others.
// If `combine` is a sum that wraps, SUM_TYPE may name the unsigned type of the same size.

#define ITEM_WORDS DIVIDE_UP(sizeof(item_t), 4)

typedef union {
  item_t item;
  uint words[ITEM_WORDS];
} ItemWords;

#if PTX

#include "group/warp.cl"

#define LOGICAL_WARP WARP

INLINE item_t item_from_lane(item_t item, uint lane) {
  ItemWords x = {.words = {0}};
  x.item = item;
  UNROLL for (int k = 0; k < ITEM_WORDS; k++) x.words[k] = word_from_lane(x.words[k], lane);
  return x.item;
}

INLINE item_t item_from_below(item_t item, uint distance) {
  ItemWords x = {.words = {0}};
  x.item = item;
  UNROLL for (int k = 0; k < ITEM_WORDS; k++) x.words[k] = word_from_below(x.words[k], distance);
  return x.item;
}

// Inclusive. The active lanes are the lowest ones.
INLINE item_t warp_scan(const Env *e, item_t item, bool active) {
  UNROLL for (uint distance = 1; distance < WARP; distance *= 2) {
    item_t earlier = item_from_below(item, distance);
    if (active && LANE >= distance)
      item = combine(e, earlier, item);
  }
  return item;
}

typedef struct {
  item_t warp_totals[GROUP / LOGICAL_WARP];
} GroupScan;

// Leaves each warp's total in `warp_totals`, and returns this work-item's exclusive prefix within its warp.
INLINE item_t scan_warps(const Env *e, local GroupScan *m, item_t item, uint active) {
  item = warp_scan(e, item, ITEM < active);
  if (LANE == WARP - 1 || ITEM == active - 1)
    if (ITEM < active)
      m->warp_totals[WARP_ID] = item;
  item_t earlier = item_from_below(item, 1);
  group_sync();
  return earlier;
}

#else

#define LOGICAL_WARP 16

typedef struct {
  item_t warp_totals[DIVIDE_UP(GROUP, LOGICAL_WARP)];
  // One spare place per warp avoids bank conflicts between the work-items that scan them.
  item_t items[DIVIDE_UP(GROUP, LOGICAL_WARP)][LOGICAL_WARP + 1];
} GroupScan;

INLINE item_t scan_warps(const Env *e, local GroupScan *m, item_t item, uint active) {
  if (ITEM < active)
    m->items[ITEM / LOGICAL_WARP][ITEM % LOGICAL_WARP + 1] = item;
  group_sync();
  if (ITEM * LOGICAL_WARP < active) {
    local item_t *items = m->items[ITEM] + 1;
    item_t total = items[0];
    for (uint k = 1; k < LOGICAL_WARP && ITEM * LOGICAL_WARP + k < active; k++)
      items[k] = total = combine(e, total, items[k]);
    m->warp_totals[ITEM] = total;
  }
  group_sync();
  return m->items[ITEM / LOGICAL_WARP][ITEM % LOGICAL_WARP];
}

// A barrier for the warp at least. Every work-item of the group must reach it.
INLINE void logical_warp_sync(void) {
  // Only these are known to have sub-groups of whole warps. PoCL miscompiles a choice made at run time.
#if SUB_GROUPS && (defined(cl_intel_required_subgroup_size) || defined(__AMDGCN__))
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
#else
  group_sync();
#endif
}

#endif

// Returns the total. `before` gets this work-item's exclusive prefix, if it is active and not the first.
// A barrier must come before `m` is used again.
INLINE item_t group_scan(const Env *e, local GroupScan *m, item_t item, uint active, item_t *before) {
#if SUB_GROUPS && defined(SUM_TYPE)
  local SUM_TYPE *sums = (local SUM_TYPE *)m->items;
  const SUM_TYPE own = ITEM < active ? item : 0;
  SUM_TYPE earlier = sub_group_scan_exclusive_add(own), total = 0;
  if (get_sub_group_local_id() == get_sub_group_size() - 1)
    sums[get_sub_group_id()] = earlier + own;
  group_sync();
  for (uint k = 0; k < get_num_sub_groups(); k++) {
    earlier += k < get_sub_group_id() ? sums[k] : 0;
    total += sums[k];
  }
  *before = earlier;
#else
  item_t in_warp = scan_warps(e, m, item, active);
  item_t total = m->warp_totals[0], warps_before = total;
  UNROLL for (uint warp = 1; warp < DIVIDE_UP(GROUP, LOGICAL_WARP); warp++) {
    if (warp == ITEM / LOGICAL_WARP)
      warps_before = total;
    if (warp * LOGICAL_WARP < active)
      total = combine(e, total, m->warp_totals[warp]);
  }
  if (ITEM < LOGICAL_WARP)
    *before = in_warp;
  else if (ITEM % LOGICAL_WARP == 0 || ITEM >= active)
    *before = warps_before;
  else
    *before = combine(e, warps_before, in_warp);
#endif
  return total;
}
