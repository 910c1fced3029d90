// Counts the elements of `in` between `limits`, compared in the limits' type. The last bin includes its limit.
//
// Slot b + 1 is bin b. Slots 0 and bins + 1 stand for what lies below and above, and are not reported.
// `estimate` maps a value to its slot in fixed point, as if the limits were evenly spaced. It may be wrong,
// but it never decreases as the value grows, so its worst errors at the limits themselves bound its error
// everywhere. Only a value within that error of a limit is compared with limits: hardly any if they are even,
// else all.
//
// With KEYED, elements and limits are integers in the order of float64 (see histogram/float64_keys.py).

typedef REAL real_t;

#define ESTIMATE_BITS 30
// Intel's compiler does not vectorise a loop that calls `min`.
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

// The bits of `problems`.
#define OUT_OF_ORDER 1
#define NOT_FINITE 2

typedef struct {
  int over, under; // how far an estimate may be too high and too low
  int problems;
} ErrorBounds;

// The linear map from a value to its slot, with `shift` fraction bits, and the bounds on its error.
typedef struct {
  global const limits_t *limits;
  int bins, shift;
  limits_t last;
  real_t origin, scale;
  ErrorBounds error;
} BinMap;

INLINE BinMap make_bin_map(const Env *e, global const limits_t *limits, int bins) {
  const int shift = ESTIMATE_BITS - (32 - clz(bins + 1u));
  BinMap map = {limits, bins, shift, limits_load(e, bins), limits_load(e, 0), 0, {0, 0, 0}};
  map.scale = (real_t)(bins << shift) / ((real_t)map.last - map.origin);
  if (!(isfinite(map.scale) && map.scale > 0)) {
    map.origin = map.scale = 0;
    map.error.over = map.error.under = (bins + 1) << shift;
  }
  return map;
}

// NaN lands in slot 0 or below. The added half keeps a whole number on a limit from being rounded below it.
INLINE int unbounded_estimate(const BinMap *map, real_t value) {
  const int slot = 1 << map->shift;
#if PTX
  // NVIDIA's conversion saturates, and makes NaN zero or less. Counting is bound by these instructions.
  const real_t real = fma(value - map->origin, map->scale, slot + (real_t)0.5f);
  int place;
  if (sizeof(real_t) == 4)
    asm("cvt.rzi.s32.f32 %0, %1;" : "=r"(place) : "f"((float)real));
  else
    asm("cvt.rzi.s32.f64 %0, %1;" : "=r"(place) : "d"((double)real));
  return place;
#else
  const real_t least = slot / 2, most = 1 << ESTIMATE_BITS;
  real_t real = (value - map->origin) * map->scale + (slot + (real_t)0.5f);
  real = real > least ? real : least;
  real = real < most ? real : most;
  return real;
#endif
}

INLINE int estimate(const BinMap *map, real_t value) {
  const int slot = 1 << map->shift, unbounded = unbounded_estimate(map, value);
  const int place = PTX ? max(unbounded, slot / 2) : unbounded;
  // The last limit lies within its bin. Were that left to the error bounds, every number on a limit would be in doubt.
  const int margin = WHOLE_NUMBERS && value <= (real_t)map->last ? -1 : slot / 2;
  return LESSER(place, ((map->bins + 1) << map->shift) + margin);
}

INLINE int lowest_slot(const BinMap *map, int place) {
  return (place - LESSER(map->error.over, place)) >> map->shift;
}

INLINE int highest_slot(const BinMap *map, int place) { return (place + map->error.under) >> map->shift; }

// How many slots an estimate can leave open. The search leaves the one above the limits to `settle`.
INLINE int open_slots(const BinMap *map) {
  return LESSER(((map->error.over + map->error.under) >> map->shift) + 2, map->bins + 1);
}

// The first of the `open_slots` that hold the answer.
INLINE int first_open_slot(const BinMap *map, int place) {
  return LESSER(lowest_slot(map, place), map->bins + 1 - open_slots(map));
}

INLINE limits_t lower_limit(const BinMap *map, int slot) { return map->limits[slot - 1]; }

// Moves a value above the last limit out of the last bin.
INLINE int settle(const BinMap *map, limits_t value, int slot) { return slot + (value > map->last); }

INLINE ErrorBounds worst_of(ErrorBounds a, ErrorBounds b) {
  return (ErrorBounds){max(a.over, b.over), max(a.under, b.under), a.problems | b.problems};
}

INLINE ErrorBounds join_errors(global const ErrorBounds *errors, uint count) {
  ErrorBounds all = errors[0];
  for (uint k = 1; k < count; k++)
    all = worst_of(all, errors[k]);
  return all;
}

INLINE BinMap measured_bin_map(const Env *e, global const limits_t *limits, int bins, global const ErrorBounds *errors,
                               uint count) {
  BinMap map = make_bin_map(e, limits, bins);
  map.error = join_errors(errors, count);
  return map;
}

// With `even`, the limits divide a range, and so must be finite and distinct.
INLINE ErrorBounds measure_limit(const Env *e, const BinMap *map, int b, bool even) {
  const limits_t limit = limits_load(e, b), next = limits_load(e, min(b + 1, map->bins));
#if WHOLE_NUMBERS
  double below = limit, above = limit;
  if (fabs(below) < 0x1p52) {
    above = b < map->bins ? ceil(below) : floor(below) + 1;
    below = above - 1;
  }
#else
  const real_t below = limit, above = limit;
#endif
  const int exact = (b + 1) << map->shift;
  const bool is_nan = KEYED && limit == LONG_MIN;
  const bool rises = !is_nan && (even && b < map->bins ? limit < next : limit <= next);
  const int problems = (rises ? 0 : OUT_OF_ORDER) | (even && !isfinite(below) ? NOT_FINITE : 0);
  return (ErrorBounds){estimate(map, below) + 1 - exact, exact - estimate(map, above), problems};
}

// Stores and measures every `step`-th limit from `first` on, and returns the work-group's bounds over them.
INLINE ErrorBounds measure_limits(const Env *e, local ErrorBounds *all, const BinMap *map, global limits_t *limits,
                                  bool even, uint first, uint step) {
  ErrorBounds own = map->error;
  if (ITEM == 0)
    *all = own;
  for (uint b = first; b <= map->bins; b += step) {
    limits[b] = limits_load(e, b);
    own = worst_of(own, measure_limit(e, map, b, even));
  }
  group_sync();
  atomic_max(&all->over, own.over);
  atomic_max(&all->under, own.under);
  atomic_or(&all->problems, own.problems);
  group_sync();
  return *all;
}

// Stores the limits, measures the estimate's error at them, and zeroes the counters. Each work-group leaves one part
// of `errors`.
GROUP_KERNEL prepare(ENV_PARAMS global limits_t *limits, uint bins, global ErrorBounds *errors, uint even,
                     global index_t *counters, ulong cleared) {
  OPEN_ENV;
  local ErrorBounds all;
  const BinMap map = make_bin_map(e, limits, bins);
  for (ulong k = get_global_id(0); k < cleared; k += get_global_size(0))
    counters[k] = 0;
  const ErrorBounds own = measure_limits(e, &all, &map, limits, even, get_global_id(0), get_global_size(0));
  if (ITEM == 0)
    errors[get_group_id(0)] = own;
}

// There is one more edge than there are bins.
INLINE void write_bin(const Env *e, uint b, uint bins, ulong total) {
  if (b < bins)
    counts_store(e, b, total);
  out_edges_store(e, b, edges_load(e, b));
}

// Sums the tables of counters, and writes both results unless the limits are bad.
GROUP_KERNEL finish(ENV_PARAMS uint bins, global const ErrorBounds *errors, uint parts,
                    global const index_t *counters, uint tables) {
  OPEN_ENV;
  const int problems = join_errors(errors, parts).problems;
  if (get_global_id(0) == 0)
    status_store(e, 0, problems);
  if (problems)
    return;
  const uint span = DIVIDE_UP(bins + 1, get_global_size(0)) * GROUP, start = get_group_id(0) * span;
  for (uint b = start + ITEM; b < min(start + span, bins + 1); b += GROUP) {
    ulong total = 0;
    for (uint table = 0; table < tables; table++)
      total += counters[(ulong)table * (bins + 2) + b + 1];
    write_bin(e, b, bins, total);
  }
}
