// Counts the digits of all passes, and finds where each digit's keys start.

#define COUNT_RUN (sizeof(keys_t) <= 16 ? 4 : 1)

INLINE void count_key(const Env *e, local uint counts[PASSES][DIGITS], keys_t key) {
  UNROLL for (uint pass = 0; pass < PASSES; pass++) atomic_inc(&counts[pass][digit_of(e, key, pass)]);
}

GROUP_KERNEL count_digits(ENV_PARAMS global Plan *plan, ulong n) {
  OPEN_ENV;
  local uint counts[PASSES][DIGITS];
  for (uint k = ITEM; k < PASSES * DIGITS; k += GROUP)
    counts[k / DIGITS][k % DIGITS] = 0;
  group_sync();

  const uint size = COUNT_RUN * GROUP * RUN;
  for (ulong first = get_group_id(0) * (ulong)size; first < n; first += get_num_groups(0) * (ulong)size) {
    const uint count = span_length(first, size, n);
    if (count == size && keys_wide(e)) {
      keys_t keys[COUNT_RUN][RUN];
      UNROLL for (int row = 0; row < COUNT_RUN; row++) keys_load_run(e, first + run_start(row), keys[row]);
      UNROLL for (int k = 0; k < COUNT_RUN * RUN; k++) count_key(e, counts, keys[k / RUN][k % RUN]);
    } else {
      for (uint k = ITEM; k < count; k += GROUP)
        count_key(e, counts, keys_load(e, first + k));
    }
  }

  group_sync();
  for (uint k = ITEM; k < PASSES * DIGITS; k += GROUP)
    if (counts[k / DIGITS][k % DIGITS])
      tally(&plan->starts[k / DIGITS][k % DIGITS], counts[k / DIGITS][k % DIGITS]);
}

// One work-group for each pass.
GROUP_KERNEL plan_passes(ENV_PARAMS global Plan *plan, ulong n) {
  OPEN_ENV;
  local GroupScan m;
  global index_t *starts = plan->starts[get_group_id(0)];
  item_t owned = 0, start;
  bool partial = false;
  EACH_OWNED_DIGIT {
    owned += starts[digit];
    partial |= starts[digit] && starts[digit] < n;
  }
  if (partial)
    atomic_or(&plan->moving, 1u << get_group_id(0));
  group_scan(e, &m, owned, OWNERS, &start);
  if (ITEM == 0)
    start = 0;
  EACH_OWNED_DIGIT {
    const item_t count = starts[digit];
    starts[digit] = start;
    start += count;
  }
}
