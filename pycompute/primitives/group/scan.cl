// Scan across the work-items of a group.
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

#define TEAM WARP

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
  item_t teams[GROUP / TEAM];
} GroupScan;

// Leaves each team's total in `teams`, and returns what precedes this work-item in its team.
INLINE item_t scan_teams(const Env *e, local GroupScan *m, item_t item, uint active) {
  item = warp_scan(e, item, ITEM < active);
  if (LANE == WARP - 1 || ITEM == active - 1)
    if (ITEM < active)
      m->teams[WARP_ID] = item;
  item_t earlier = item_from_below(item, 1);
  group_sync();
  return earlier;
}

#else

#define TEAM 16

typedef struct {
  item_t teams[DIVIDE_UP(GROUP, TEAM)];
  // One spare place per team keeps the teams' leaders in different banks.
  item_t items[DIVIDE_UP(GROUP, TEAM)][TEAM + 1];
} GroupScan;

INLINE item_t scan_teams(const Env *e, local GroupScan *m, item_t item, uint active) {
  if (ITEM < active)
    m->items[ITEM / TEAM][ITEM % TEAM + 1] = item;
  group_sync();
  if (ITEM * TEAM < active) {
    local item_t *items = m->items[ITEM] + 1;
    item_t total = items[0];
    for (uint k = 1; k < TEAM && ITEM * TEAM + k < active; k++)
      items[k] = total = combine(e, total, items[k]);
    m->teams[ITEM] = total;
  }
  group_sync();
  return m->items[ITEM / TEAM][ITEM % TEAM];
}

// A barrier for the team at least. Every work-item of the group must reach it.
INLINE void team_sync(void) {
  // Only these are known to have sub-groups of whole teams. PoCL miscompiles a choice made at run time.
#if SUB_GROUPS && (defined(cl_intel_required_subgroup_size) || defined(__AMDGCN__))
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
#else
  group_sync();
#endif
}

#endif

// Returns the total. `before` gets what precedes this work-item, if it is active and not the first.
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
  item_t in_team = scan_teams(e, m, item, active);
  item_t total = m->teams[0], teams_before = total;
  UNROLL for (uint team = 1; team < DIVIDE_UP(GROUP, TEAM); team++) {
    if (team == ITEM / TEAM)
      teams_before = total;
    if (team * TEAM < active)
      total = combine(e, total, m->teams[team]);
  }
  if (ITEM < TEAM)
    *before = in_team;
  else if (ITEM % TEAM == 0 || ITEM >= active)
    *before = teams_before;
  else
    *before = combine(e, teams_before, in_team);
#endif
  return total;
}
