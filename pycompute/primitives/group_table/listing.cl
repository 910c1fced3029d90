// Clears a table, and lists the slots that are in use, in the order of their keys.

typedef uint item_t;
INLINE item_t combine(const Env *e, item_t a, item_t b) { return a + b; }

#if GROUP > 1
#include "group/scan.cl"
#endif

GROUP_KERNEL clear_table(ENV_PARAMS global uint *words, global uint *status, global ulong *cells, ulong word_count,
                         ulong cell_count) {
  EACH_PLACE(k, STATUS_WORDS) status[k] = 0;
  EACH_PLACE(k, word_count) words[k] = UINT_MAX;
  EACH_PLACE(k, cell_count) cells[k] = 0;
}

INLINE bool is_used(global const keys_t *words, uint slot) {
  return HASHED ? words[slot] != FREE : ((global const uint *)words)[slot] != UINT_MAX;
}

// Each work-item takes `run` consecutive slots, of which it has `own` in use.
#define OPEN_RUN                                                                                                       \
  const uint start = (get_group_id(0) * GROUP + ITEM) * run, end = min(start + run, slots + 1);                        \
  uint own = 0;                                                                                                        \
  ROLLED_IF_SHORT for (uint slot = start; slot < end; slot++) own += is_used(words, slot)

GROUP_KERNEL count_used(ENV_PARAMS global const keys_t *words, uint slots, uint run, global uint *counts) {
  local uint total;
  if (ITEM == 0)
    total = 0;
  group_sync();
  OPEN_RUN;
  atomic_add(&total, own);
  group_sync();
  if (ITEM == 0)
    counts[get_group_id(0)] = total;
  end_together();
}

// Needs the `counts` of all work-groups but the last. A hash table's words go to `listed`.
GROUP_KERNEL list_used(ENV_PARAMS global const keys_t *words, uint slots, uint run, global const uint *counts,
                       global uint *status, global uint *used, global keys_t *listed) {
  OPEN_ENV;
  local uint before_group;
  if (ITEM == 0)
    before_group = 0;
  group_sync();
  uint earlier = 0, place = 0;
  EACH_IN_GROUP(k, get_group_id(0)) earlier += counts[k];
  atomic_add(&before_group, earlier);
  OPEN_RUN;
#if GROUP > 1
  local GroupScan scan;
  group_scan(e, &scan, own, GROUP, &place);
#endif
  place = before_group + (ITEM ? place : 0);
  const uint stop = place + own;
  // An unused slot is overwritten by the next, so that a CPU has no branch to guess.
  ROLLED for (uint slot = start; place < stop; slot++) {
    used[place] = slot;
    if (HASHED)
      listed[place] = slot == slots ? FREE : words[slot];
    place += is_used(words, slot);
  }
  if (ITEM == GROUP - 1 && get_group_id(0) == get_num_groups(0) - 1)
    status[GROUPS] = stop;
  end_together();
}

#if HASHED
// One pass of a merge sort of the listed words and their slots, unless there are more than `capacity`. It joins
// `ways` sorted runs into one. The words are distinct, so a word's new place is the count of those below it.
// Both `run` and `ways` are powers of two.
GROUP_KERNEL merge_listed(ENV_PARAMS global const uint *status, global const keys_t *listed, global const uint *used,
                          global keys_t *new_listed, global uint *new_used, uint capacity, uint run, uint ways) {
  const uint groups = status[GROUPS] <= capacity ? status[GROUPS] : 0;
  EACH_PLACE(k, groups) {
    const keys_t word = listed[k];
    const uint start = (uint)k & -(run * ways), end = min(start + run * ways, groups);
    uint place = start;
    if (run == 1)
      ROLLED_IF_SHORT for (ulong other = start; other < end; other++) place += listed[other] < word;
    else
      ROLLED for (uint first = start; first < end; first += run) {
        const uint stop = min(first + run, end);
        uint bound = first;
        ROLLED for (uint step = run; step; step /= 2) {
          if (bound + step <= stop && listed[bound + step - 1] < word)
            bound += step;
        }
        place += bound - first;
      }
    new_listed[place] = word;
    new_used[place] = used[k];
  }
}
#endif
