// Counts the elements of `in` between `limits`, compared in the limits' type. The last bin includes its limit.
//
// Slot b + 1 is bin b. Slots 0 and bins + 1 stand for what lies below and above, and are not reported.
// `estimate` maps a value to its slot in fixed point, as if the limits were evenly spaced. It may be wrong,
// but it never decreases as the value grows, so its worst errors at the limits themselves bound its error
// everywhere. Only a value within that error of a limit is compared with limits: hardly any if they are even,
// else all.
//
// With KEYED, elements and limits are integers in the order of float64 (see primitives/float64_keys.py).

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
} Survey;

typedef struct {
  global const limits_t *limits;
  int bins, shift;
  limits_t last;
  real_t origin, scale;
  Survey survey;
} Ruler;

INLINE Ruler make_ruler(const Env *e, global const limits_t *limits, int bins) {
  const int shift = ESTIMATE_BITS - (32 - clz(bins + 1u));
  Ruler r = {limits, bins, shift, limits_load(e, bins), limits_load(e, 0), 0, {0, 0, 0}};
  r.scale = (real_t)(bins << shift) / ((real_t)r.last - r.origin);
  if (!(isfinite(r.scale) && r.scale > 0)) {
    r.origin = r.scale = 0;
    r.survey.over = r.survey.under = (bins + 1) << shift;
  }
  return r;
}

// NaN lands in slot 0 or below. The added half keeps a whole number on a limit from being rounded below it.
INLINE int unbounded_estimate(const Ruler *r, real_t value) {
  const int slot = 1 << r->shift;
#if PTX
  // NVIDIA's conversion saturates, and makes NaN zero or less. Counting is bound by these instructions.
  const real_t real = fma(value - r->origin, r->scale, slot + (real_t)0.5f);
  int place;
  if (sizeof(real_t) == 4)
    asm("cvt.rzi.s32.f32 %0, %1;" : "=r"(place) : "f"((float)real));
  else
    asm("cvt.rzi.s32.f64 %0, %1;" : "=r"(place) : "d"((double)real));
  return place;
#else
  const real_t least = slot / 2, most = 1 << ESTIMATE_BITS;
  real_t real = (value - r->origin) * r->scale + (slot + (real_t)0.5f);
  real = real > least ? real : least;
  real = real < most ? real : most;
  return real;
#endif
}

INLINE int estimate(const Ruler *r, real_t value) {
  const int slot = 1 << r->shift, unbounded = unbounded_estimate(r, value);
  const int place = PTX ? max(unbounded, slot / 2) : unbounded;
  // The last limit lies within its bin. Were that left to the survey, every number on a limit would be in doubt.
  const int margin = WHOLE_NUMBERS && value <= (real_t)r->last ? -1 : slot / 2;
  return LESSER(place, ((r->bins + 1) << r->shift) + margin);
}

INLINE int lowest_slot(const Ruler *r, int place) {
  return (place - LESSER(r->survey.over, place)) >> r->shift;
}

INLINE int highest_slot(const Ruler *r, int place) { return (place + r->survey.under) >> r->shift; }

// How many slots an estimate can leave open. The search leaves the one above the limits to `settle`.
INLINE int open_slots(const Ruler *r) {
  return LESSER(((r->survey.over + r->survey.under) >> r->shift) + 2, r->bins + 1);
}

// The first of the `open_slots` that hold the answer.
INLINE int first_open_slot(const Ruler *r, int place) {
  return LESSER(lowest_slot(r, place), r->bins + 1 - open_slots(r));
}

INLINE limits_t lower_limit(const Ruler *r, int slot) { return r->limits[slot - 1]; }

INLINE int settle(const Ruler *r, limits_t value, int slot) { return slot + (value > r->last); }

INLINE Survey worst_of(Survey a, Survey b) {
  return (Survey){max(a.over, b.over), max(a.under, b.under), a.problems | b.problems};
}

INLINE Survey join_surveys(global const Survey *surveys, uint count) {
  Survey all = surveys[0];
  for (uint k = 1; k < count; k++)
    all = worst_of(all, surveys[k]);
  return all;
}

INLINE Ruler surveyed_ruler(const Env *e, global const limits_t *limits, int bins, global const Survey *surveys,
                            uint count) {
  Ruler r = make_ruler(e, limits, bins);
  r.survey = join_surveys(surveys, count);
  return r;
}

// With `even`, the limits divide a range, and so must be finite and distinct.
INLINE Survey survey_limit(const Env *e, const Ruler *r, int b, bool even) {
  const limits_t limit = limits_load(e, b), next = limits_load(e, min(b + 1, r->bins));
#if WHOLE_NUMBERS
  double below = limit, above = limit;
  if (fabs(below) < 0x1p52) {
    above = b < r->bins ? ceil(below) : floor(below) + 1;
    below = above - 1;
  }
#else
  const real_t below = limit, above = limit;
#endif
  const int exact = (b + 1) << r->shift;
  const bool is_nan = KEYED && limit == LONG_MIN;
  const bool rises = !is_nan && (even && b < r->bins ? limit < next : limit <= next);
  const int problems = (rises ? 0 : OUT_OF_ORDER) | (even && !isfinite(below) ? NOT_FINITE : 0);
  return (Survey){estimate(r, below) + 1 - exact, exact - estimate(r, above), problems};
}

// Stores and surveys every `step`-th limit from `first` on, and returns the work-group's survey of them.
INLINE Survey survey_limits(const Env *e, local Survey *all, const Ruler *r, global limits_t *limits, bool even,
                            uint first, uint step) {
  Survey own = r->survey;
  if (ITEM == 0)
    *all = own;
  for (uint b = first; b <= r->bins; b += step) {
    limits[b] = limits_load(e, b);
    own = worst_of(own, survey_limit(e, r, b, even));
  }
  group_sync();
  atomic_max(&all->over, own.over);
  atomic_max(&all->under, own.under);
  atomic_or(&all->problems, own.problems);
  group_sync();
  return *all;
}

// Also zeroes the counters.
GROUP_KERNEL prepare(ENV_PARAMS global limits_t *limits, uint bins, global Survey *surveys, uint even,
                     global index_t *counters, ulong cleared) {
  OPEN_ENV;
  local Survey all;
  const Ruler r = make_ruler(e, limits, bins);
  for (ulong k = get_global_id(0); k < cleared; k += get_global_size(0))
    counters[k] = 0;
  const Survey survey = survey_limits(e, &all, &r, limits, even, get_global_id(0), get_global_size(0));
  if (ITEM == 0)
    surveys[get_group_id(0)] = survey;
}

// There is one more edge than there are bins.
INLINE void write_bin(const Env *e, uint b, uint bins, ulong total) {
  if (b < bins)
    counts_store(e, b, total);
  out_edges_store(e, b, edges_load(e, b));
}

// Sums the tables of counters, and writes both results unless the limits are bad.
GROUP_KERNEL finish(ENV_PARAMS uint bins, global const Survey *surveys, uint surveyors,
                    global const index_t *counters, uint tables) {
  OPEN_ENV;
  const int problems = join_surveys(surveys, surveyors).problems;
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
