// Set operations, as merging/sets.cl defines them: one kernel counts what is kept, the next writes it.
//
// A step with no branch must wait for the step before it, so a chunk is cut into lanes that go on together.

#include "chunk/chunk.cl"
#include "merging/sets.cl"
#include "chunk/choose.cl"

#define LANES 3
#define FEWEST_STEPS 4
// A step stores its element whether or not it is kept, so it stores to a buffer, whose kept part is copied out.
#define BUFFERED (sizeof(element_t) <= 16 ? 256 : 16)

// The counting pass checks the order. It takes this many steps at a time, so that their elements stay in the cache.
#ifdef UNSORTED
#define COUNTED (4096 / sizeof(element_t) + FEWEST_STEPS)
#else
#define COUNTED UINT_MAX
#endif

typedef struct {
  range_runs runs;
  ulong place;
} Lane;

#ifdef UNSORTED

OUT_OF_LINE void check_out_of_line(const Env *e, const range_runs *part) {
  const Env own = *e;
  require_sorted(&own, *part);
}

// `require_sorted`, kept from taking the registers of the lanes. The copies of the environment let the
// compiler keep it in registers on both sides of the call.
INLINE void check_apart(const Env *e, range_runs part) {
  const Env copy = *e;
  check_out_of_line(&copy, &part);
}

#endif

// Moves `used` lanes on together, until one of them has fewer than `fewest` elements left of x or of y.
INLINE void step_lanes(const Env *e, Lane *lanes, int used, ulong fewest, uint keeps, bool writing,
                       ulong capacity) {
  while (true) {
    ulong steps = writing ? BUFFERED : COUNTED;
    range_cut at[LANES];
    uint counts[LANES] = {0};
    UNROLL for (int lane = 0; lane < used; lane++) {
      const range_runs runs = lanes[lane].runs;
      at[lane].x = runs.x;
      at[lane].y = runs.y;
      steps = min(steps, min(runs.x_end - runs.x, runs.y_end - runs.y));
    }
    if (steps < fewest)
      return;
    element_t kept[LANES][BUFFERED];
    while (steps--) {
      UNROLL for (int lane = 0; lane < used; lane++) {
        const element_t x = x_load(e, at[lane].x), y = y_load(e, at[lane].y);
        const bool x_first = less(e, x, y), y_first = (bool)less(e, y, x) & !x_first;
        if (writing)
          kept[lane][counts[lane]] = choose(y_first, x, y);
        counts[lane] += is_kept(keeps, x_first, y_first);
        at[lane].x += !y_first;
        at[lane].y += !x_first;
      }
    }
    UNROLL for (int lane = 0; lane < used; lane++) {
      const ulong place = lanes[lane].place;
      const ulong stored = writing ? min((ulong)counts[lane], sub_sat(capacity, place)) : 0;
      for (ulong k = 0; k < stored; k++)
        out_store(e, place + k, kept[lane][k]);
#ifdef UNSORTED
      if (!writing)
        check_apart(e, (range_runs){lanes[lane].runs.x, at[lane].x, lanes[lane].runs.y, at[lane].y});
#endif
      lanes[lane].runs.x = at[lane].x;
      lanes[lane].runs.y = at[lane].y;
      lanes[lane].place += counts[lane];
    }
  }
}

INLINE void walk_lanes(const Env *e, Lane lanes[LANES], uint keeps, bool writing, ulong capacity) {
  step_lanes(e, lanes, LANES, FEWEST_STEPS, keeps, writing, capacity);
  for (Lane *lane = lanes; lane < lanes + LANES; lane++) {
    step_lanes(e, lane, 1, 1, keeps, writing, capacity);
#ifdef UNSORTED
    if (!writing)
      check_apart(e, lane->runs);
#endif
    const bool of_y = lane->runs.y < lane->runs.y_end;
    const ulong first = of_y ? lane->runs.y : lane->runs.x, end = of_y ? lane->runs.y_end : lane->runs.x_end;
    const ulong count = keeps & (of_y ? ONLY_Y : ONLY_X) ? end - first : 0;
    for (ulong k = 0; writing && k < min(count, sub_sat(capacity, lane->place)); k++)
      out_store(e, lane->place + k, range_at(e, false, of_y, first + k));
    lane->place += count;
  }
}

// Leaves each lane's runs, and in its `place` the number that it keeps.
GROUP_KERNEL count_chunks(ENV_PARAMS global Lane *plan, ulong n, ulong span, ulong x_length, uint keeps) {
  OPEN_ENV;
  OPEN_CHUNK;
  range_cut cuts[LANES + 1];
  for (int k = 0; k <= LANES; k++)
    cuts[k] = range_balanced_path(e, false, both_inputs(n, x_length), start + (end - start) * k / LANES);
  Lane lanes[LANES];
  for (int k = 0; k < LANES; k++) {
    const Lane lane = {between_balanced_cuts(cuts[k], cuts[k + 1], span + 1), 0};
    plan[CHUNK * LANES + k] = lanes[k] = lane;
#ifdef UNSORTED
    require_reach(e, lane.runs, cuts[k + 1]);
#endif
  }
  walk_lanes(e, lanes, keeps, false, 0);
  for (int k = 0; k < LANES; k++)
    plan[CHUNK * LANES + k].place = lanes[k].place;
}

GROUP_KERNEL keep_chunks(ENV_PARAMS global const Lane *plan, uint keeps, ulong most,
                         global const ulong *needed, ulong capacity) {
  OPEN_ENV;
  Lane lanes[LANES];
  ulong place = 0;
  for (uint k = 0; k < (CHUNK + 1) * LANES; k++) {
    lanes[k % LANES].runs = plan[k].runs;
    lanes[k % LANES].place = place;
    place += plan[k].place;
  }
  if (CHUNK == get_global_size(0) - 1)
    length_store(e, 0, min(place, most));
  if (capacity && output_fits(needed, capacity, most))
    walk_lanes(e, lanes, keeps, true, capacity);
}
