// One core's merge. A step with no branch must wait for the step before it, so several parts of the
// output, the lanes, are made at once.
//
// A cut is only ever searched for between the cuts that have been made. So each element is written once, whatever
// `less` says.

#include "chunk/choose.cl"

#define LANES 4
// Fewer steps than this are not worth a round of the loop over all lanes.
#define FEWEST_STEPS 4
#define SHORTEST_LANE 32
// Shorter runs do not repay the search that halves their lane.
#define SHORTEST_HALVED 256
// Galloping, as in Timsort: where one run supplies many elements in a row, one comparison settles a block of this many.
#define GALLOP 16
// The steps between two attempts to gallop double while the attempts fail.
#define SHORTEST_ROUND 8
#define LONGEST_ROUND 4096

INLINE ulong shorter_run(range_runs runs) { return min(runs.x_end - runs.x, runs.y_end - runs.y); }

INLINE bool y_is_first(const Env *e, bool from_spare, ulong x, ulong y) {
  return less(e, range_at(e, from_spare, true, y), range_at(e, from_spare, false, x));
}

// The place in the output follows from those in the inputs, which saves a register.
INLINE void merge_step(const Env *e, bool from_spare, range_runs *runs, ulong shift) {
  const element_t x = range_at(e, from_spare, false, runs->x), y = range_at(e, from_spare, true, runs->y);
  const bool y_first = less(e, y, x);
  range_put(e, from_spare, runs->x + runs->y - shift, choose(y_first, x, y));
  runs->x += 1 - (ulong)y_first;
  runs->y += y_first;
}

INLINE void finish_lane(const Env *e, bool from_spare, range_runs runs, ulong shift) {
  while (runs.x < runs.x_end && runs.y < runs.y_end)
    merge_step(e, from_spare, &runs, shift);
  for (; runs.x < runs.x_end; runs.x++)
    range_put(e, from_spare, runs.x + runs.y - shift, range_at(e, from_spare, false, runs.x));
  for (; runs.y < runs.y_end; runs.y++)
    range_put(e, from_spare, runs.x + runs.y - shift, range_at(e, from_spare, true, runs.y));
}

// Loading all before storing any lets the compiler use vectors, though the ranges might overlap.
INLINE void copy_block(const Env *e, bool from_spare, bool of_y, ulong first, ulong place) {
  element_t block[GALLOP];
  _Pragma("unroll 1") for (ulong k = 0; k < GALLOP; k++) block[k] = range_at(e, from_spare, of_y, first + k);
  _Pragma("unroll 1") for (ulong k = 0; k < GALLOP; k++) range_put(e, from_spare, place + k, block[k]);
}

// Copies whole blocks that go before the other run's head, and says whether there were any.
INLINE bool gallop(const Env *e, bool from_spare, range_runs *lane, ulong shift) {
  range_runs runs = *lane;
  while (shorter_run(runs) >= GALLOP) {
    const ulong place = runs.x + runs.y - shift;
    if (!y_is_first(e, from_spare, runs.x + GALLOP - 1, runs.y)) {
      copy_block(e, from_spare, false, runs.x, place);
      runs.x += GALLOP;
    } else if (y_is_first(e, from_spare, runs.x, runs.y + GALLOP - 1)) {
      copy_block(e, from_spare, true, runs.y, place);
      runs.y += GALLOP;
    } else {
      break;
    }
  }
  const bool moved = runs.x + runs.y != lane->x + lane->y;
  *lane = runs;
  return moved;
}

// Stops when some lane has all but used up one of its runs.
INLINE void advance_lanes(const Env *e, bool from_spare, range_runs lanes[LANES], ulong shift) {
  for (ulong round = LONGEST_ROUND;; round = min(2 * round, (ulong)LONGEST_ROUND)) {
    _Pragma("unroll 1") for (int lane = 0; lane < LANES; lane++)
      if (gallop(e, from_spare, &lanes[lane], shift))
        round = SHORTEST_ROUND;
    ulong steps = round;
    range_runs at[LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++) steps = min(steps, shorter_run(at[lane] = lanes[lane]));
    if (steps < FEWEST_STEPS)
      return;
    while (steps--)
      UNROLL for (int lane = 0; lane < LANES; lane++) merge_step(e, from_spare, &at[lane], shift);
    UNROLL for (int lane = 0; lane < LANES; lane++) lanes[lane] = at[lane];
  }
}

// Finishes the lane with the least to merge, and gives it half of the lane with the most, if that has enough. Where
// many elements tie, one lane runs out long before the others.
INLINE bool share_work(const Env *e, bool from_spare, range_runs lanes[LANES], ulong shift) {
  int idle = 0, busy = 0;
  for (int lane = 1; lane < LANES; lane++) {
    if (shorter_run(lanes[lane]) < shorter_run(lanes[idle]))
      idle = lane;
    if (shorter_run(lanes[lane]) > shorter_run(lanes[busy]))
      busy = lane;
  }
  const range_runs whole = lanes[busy];
  if (shorter_run(whole) < SHORTEST_HALVED)
    return false;
  finish_lane(e, from_spare, lanes[idle], shift);
  const ulong length = whole.x_end - whole.x + whole.y_end - whole.y;
  const range_cut cut = range_merge_path(e, from_spare, whole, length / 2);
  lanes[busy] = (range_runs){whole.x, cut.x, whole.y, cut.y};
  lanes[idle] = (range_runs){cut.x, whole.x_end, cut.y, whole.y_end};
  return true;
}

// The merge of `runs` starts where x does, and multiples of `span` divide it into chunks. Returns the inputs of the
// chunk that holds place `first`. All chunks halve the runs alike, so their cuts agree.
INLINE range_runs chunk_of(const Env *e, bool from_spare, range_runs runs, ulong span, ulong first) {
  const ulong shift = runs.y;
  while (true) {
    const ulong start = runs.x + runs.y - shift, end = runs.x_end + runs.y_end - shift;
    const ulong low = start / span, high = (end - 1) / span;
    if (low == high)
      return runs;
    const ulong middle = (low + high + 1) / 2 * span;
    const range_cut cut = range_merge_path(e, from_spare, runs, middle - start);
    runs = first < middle ? (range_runs){runs.x, cut.x, runs.y, cut.y}
                          : (range_runs){cut.x, runs.x_end, cut.y, runs.y_end};
  }
}

// Merges `runs`. The output's place is the sum of the inputs' places, less `shift`.
INLINE void merge_span(bool from_spare, const Env *e, range_runs runs, ulong shift) {
  ulong length = runs.x_end - runs.x + runs.y_end - runs.y;
  const int used = length < LANES * SHORTEST_LANE ? 1 : LANES;
  range_runs lanes[LANES];
  for (int lane = 0; lane < used; lane++) {
    const ulong count = length / (used - lane);
    const range_cut cut = range_merge_path(e, from_spare, runs, count);
    lanes[lane] = (range_runs){runs.x, cut.x, runs.y, cut.y};
    runs = (range_runs){cut.x, runs.x_end, cut.y, runs.y_end};
    length -= count;
  }
  for (bool busy = used == LANES; busy; busy = share_work(e, from_spare, lanes, shift))
    advance_lanes(e, from_spare, lanes, shift);
  for (int lane = 0; lane < used; lane++)
    finish_lane(e, from_spare, lanes[lane], shift);
}
