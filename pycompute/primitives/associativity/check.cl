// Faults with NOT_ASSOCIATIVE if (a op b) op c differs from a op (b op c), for some of the call's own terms. It is a
// kernel of the fold's program, which runs before the fold can overwrite its input.
//
// The including file defines `term_t` and
//   bool find_terms(e, sample, n, extent, terms)   loads three terms that the fold combines in this order, if the
//                                                  sample has any. `extent` is the includer's own.
// `window_of` places the samples. A sample in which a load or `op` faults shows nothing, and nor does one with an
// infinity or a NaN.

#define LEADING_WINDOWS 16

// Where a sample's three terms start, among n >= 3. A short input has all its windows tried. Steps of the golden
// ratio cover a long one evenly, and follow no period that it may have.
INLINE ulong window_of(uint sample, ulong n) {
  if (n - 2 <= SAMPLED_WINDOWS || sample < LEADING_WINDOWS)
    return min((ulong)sample, n - 3);
  return sample == LEADING_WINDOWS ? n - 3 : sample_place(sample, n - 2);
}

INLINE bool find_terms(const Env *e, uint sample, ulong n, ulong extent, term_t terms[3]);

#if REALS

// How many times a difference is put to the test of `is_rounding`.
#define TRIALS 16

// Scales each float by 1 + NUDGE, 1 or 1 - NUDGE. An odd trial mirrors the one before it.
static void nudge(term_t *term, uint trial, uint salt) {
  REAL reals[REALS];
  READ_REALS((*term), reals);
  for (uint k = 0; k < REALS; k++) {
    uint bits = ((trial / 2 * 8 + salt) * REALS + k + 1) * 0x9E3779B9u;
    bits = (bits ^ bits >> 15) * 0x85EBCA6Bu;
    reals[k] += reals[k] * (trial % 2 ? NUDGE : -NUDGE) * ((int)mul_hi(bits, 3u) - 1);
  }
  WRITE_REALS((*term), reals);
}

// The largest magnitude among the floats so far. It is infinite once one of them is not finite.
static REAL widened(REAL scale, const term_t *term) {
  REAL reals[REALS];
  READ_REALS((*term), reals);
  for (uint k = 0; k < REALS; k++)
    scale = isfinite(reals[k]) ? fmax(scale, fabs(reals[k])) : INFINITY;
  return scale;
}

static REAL gap_between(const term_t *a, const term_t *b) {
  REAL x[REALS], y[REALS], gap = 0;
  READ_REALS((*a), x);
  READ_REALS((*b), y);
  for (uint k = 0; k < REALS; k++)
    gap = isfinite(x[k] - y[k]) ? fmax(gap, fabs(x[k] - y[k])) : INFINITY;
  return gap;
}

#endif

// The terms a, b and c are followed by ab, bc, (ab)c and a(bc).
#define STEPS 7
#define LEFT 5
#define RIGHT 6

// One loop, so that the program holds one more copy of `op`. Trials from 1 on nudge every operand.
static void fold_both_ways(const Env *e, term_t steps[STEPS], uint trial) {
  _Pragma("unroll 1") for (uint k = 0; k < STEPS; k++) {
    if (k >= 3)
      steps[k] = op(e, steps[k == LEFT ? 3 : k == 4], steps[k == RIGHT ? 4 : k == 3 ? 1 : 2]);
#if REALS
    if (trial && k < LEFT)
      nudge(steps + k, trial - 1, k);
#endif
  }
}

// Rounding may explain a difference that is small beside the largest operand. Cancellation, or a comparison that is
// nearly a tie, can make it far larger; but then a nudge to the operands moves the results about as much.
static bool shows_difference(const Env *e, const term_t terms[3]) {
  term_t steps[STEPS] = {terms[0], terms[1], terms[2]};
  fold_both_ways(e, steps, 0);
  const term_t left = steps[LEFT], right = steps[RIGHT];
  bool integers_differ = !SAME_INTEGERS(left, right);
#if REALS
  REAL scale = 0, moved = 0;
  for (uint k = 0; k < STEPS; k++)
    scale = widened(scale, steps + k);
  if (*e->pc_caught || isinf(scale))
    return false;
  const REAL excess = gap_between(&left, &right) - TOLERANCE * scale - LEAST_GAP;
  for (uint trial = 1; trial <= TRIALS && (integers_differ || excess > 4 * moved); trial++) {
    for (uint k = 0; k < 3; k++)
      steps[k] = terms[k];
    fold_both_ways(e, steps, trial);
    if (!SAME_INTEGERS(left, steps[LEFT]) || !SAME_INTEGERS(right, steps[RIGHT]))
      return false;
    moved = fmax(moved, fmax(gap_between(&left, steps + LEFT), gap_between(&right, steps + RIGHT)));
  }
  return integers_differ || excess > 4 * moved;
#else
  return integers_differ;
#endif
}

kernel void check_operator(ENV_PARAMS ulong n, ulong extent, uint samples) {
  OPEN_ENV;
  for (uint sample = get_global_id(0); sample < samples; sample += get_global_size(0)) {
    uint site = 0;
    Env catching = env;
    catching.pc_caught = &site;
    term_t terms[3];
    if (find_terms(&catching, sample, n, extent, terms) && !site && shows_difference(&catching, terms) && !site)
      pc_raise(e, NOT_ASSOCIATIVE);
  }
}
