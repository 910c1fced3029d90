// Onesweep's upfront histogram: counts the digits of all passes, and scans the counts into each digit's start.

#define COUNT_ROWS (sizeof(keys_t) <= 16 && !SHORT ? 4 : 1)
#define COUNT_STEP (COUNT_ROWS * GROUP * VECTOR_WIDTH)

// Counting is bound by bank conflicts. So neighbours use different copies of a counter, and to make room for
// more of them, two passes share each word.
#define PAIRS DIVIDE_UP(PASSES, 2)
#define COPIES ((PTX ? 32 : 8) / PAIRS)
// A 16-bit half of a counter must be added to the global count before it can overflow.
#define STEPS_PER_ROUND (0xFFFF / (COUNT_ROWS * VECTOR_WIDTH * DIVIDE_UP(GROUP, COPIES)))

typedef struct {
  uint of[PAIRS * DIGITS][COPIES];
} Halves;

INLINE void count_key(const Env *e, local Halves *m, keys_t key) {
  UNROLL for (uint pass = 0; pass < PASSES; pass++)
    atomic_add(&m->of[pass / 2 * DIGITS + digit_of(e, key, pass)][ITEM % COPIES], 1u << pass % 2 * 16);
}

INLINE void count_step(const Env *e, local Halves *m, ulong first, ulong n) {
  const uint count = span_length(first, COUNT_STEP, n);
  if (count == COUNT_STEP) {
    keys_t keys[COUNT_ROWS * VECTOR_WIDTH];
    if (keys_wide(e) && starts_vector(first))
      UNROLL for (int row = 0; row < COUNT_ROWS; row++)
        keys_load_vector(e, first + vector_start(row), keys + row * VECTOR_WIDTH);
    else
      UNROLL for (int k = 0; k < COUNT_ROWS * VECTOR_WIDTH; k++) keys[k] = keys_load(e, first + k * GROUP + ITEM);
    UNROLL for (int k = 0; k < COUNT_ROWS * VECTOR_WIDTH; k++) count_key(e, m, keys[k]);
  } else {
    for (uint k = ITEM; k < count; k += GROUP)
      count_key(e, m, keys_load(e, first + k));
  }
}

INLINE void tally_halves(local Halves *m, global Plan *plan) {
  for (uint k = ITEM; k < PAIRS * DIGITS; k += GROUP) {
    uint low = 0, high = 0;
    for (uint copy = 0; copy < COPIES; copy++) {
      const uint both = m->of[k][(copy + k) % COPIES];
      low += both & 0xFFFF;
      high += both >> 16;
    }
    if (low)
      tally(&plan->starts[k / DIGITS * 2][k % DIGITS], low);
    if (high)
      tally(&plan->starts[k / DIGITS * 2 + 1][k % DIGITS], high);
  }
}

GROUP_KERNEL count_digits(ENV_PARAMS global uchar *plans, global const Segment *table, uint slot_bits, ulong n,
                          ulong span, ulong counted_span) {
  OPEN_ENV;
  local Halves m;
  const Share s = own_share(table, slot_bits, n, counted_span);
  global Plan *plan = plan_of(plans, s, span);
  const Steps steps = steps_of(s, counted_span, COUNT_STEP);
  const ulong round = STEPS_PER_ROUND * steps.stride;
  for (ulong start = steps.start; start < steps.end; start += round) {
    for (uint k = ITEM; k < PAIRS * DIGITS * COPIES; k += GROUP)
      ((local uint *)&m)[k] = 0;
    group_sync();
    for (ulong first = start; first < min(start + round, steps.end); first += steps.stride)
      count_step(e, &m, first, steps.end);
    group_sync();
    tally_halves(&m, plan);
    group_sync();
  }
}

// One work-group for each pass of each slot.
GROUP_KERNEL plan_passes(ENV_PARAMS global uchar *plans, global const Segment *table, uint slot_bits, ulong n,
                         ulong span) {
  OPEN_ENV;
  local GroupScan m;
  const uint pass = get_group_id(0) % PASSES;
  const Share s = slot_share(table, slot_bits, n, get_group_id(0) / PASSES);
  if (SEGMENTED && s.start == s.end)
    return;
  global Plan *plan = plan_of(plans, s, span);
  global index_t *starts = plan->starts[pass];
  item_t owned = 0, start;
  bool partial = false;
  EACH_OWNED_DIGIT {
    owned += starts[digit];
    partial |= starts[digit] && starts[digit] < s.end - s.start;
  }
  if (partial)
    atomic_or(&plan->moving, 1u << pass);
  group_scan(e, &m, owned, OWNERS, &start);
  if (ITEM == 0)
    start = 0;
  EACH_OWNED_DIGIT {
    const item_t count = starts[digit];
    starts[digit] = s.start + start;
    start += count;
  }
  end_together();
}
