// One core's merge. A step with no branch must wait for the step before it, so several stretches of the
// output are made at once.

#include "chunks/choose.cl"

#define LANES 4
// Fewer steps than this are not worth a round of the loop over all lanes.
#define FEWEST_STEPS 4
#define SHORTEST_LANE 32

INLINE ulong shorter_run(range_runs runs) { return min(runs.x_end - runs.x, runs.y_end - runs.y); }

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

// Writes `first` to `end` of the merge of `runs`, which as a whole starts where x does.
INLINE void merge_span(bool from_spare, const Env *e, range_runs runs, ulong first, ulong end) {
  const int used = end - first < LANES * SHORTEST_LANE ? 1 : LANES;
  range_runs lanes[LANES];
  range_cut from = range_merge_path(e, from_spare, runs, first - runs.x);
  for (int lane = 0; lane < used; lane++) {
    const ulong count = (end - first) / (used - lane);
    first += count;
    const range_cut to = range_merge_path(e, from_spare, runs, first - runs.x);
    lanes[lane] = between_cuts(from, to.x, count);
    from = to;
  }
  while (used == LANES) {
    ulong steps = ULONG_MAX;
    range_runs at[LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++) steps = min(steps, shorter_run(at[lane] = lanes[lane]));
    if (steps < FEWEST_STEPS)
      break;
    while (steps--)
      UNROLL for (int lane = 0; lane < LANES; lane++) merge_step(e, from_spare, &at[lane], runs.y);
    UNROLL for (int lane = 0; lane < LANES; lane++) lanes[lane] = at[lane];
  }
  for (int lane = 0; lane < used; lane++)
    finish_lane(e, from_spare, lanes[lane], runs.y);
}
