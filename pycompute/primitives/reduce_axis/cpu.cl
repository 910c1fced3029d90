// Folds each part of each line by `op`. `init` is a one-element range, used if `has_init`. With WEIGHTED, an
// element counts `times` the weight of its step; `sharing` values of the outer index use the same weights, and
// the next lie `weights_step` further on.

typedef in_t item_t;

#include "axis/cpu_loads.cl"
#include "axis/cpu_levels.cl"

INLINE item_t weighed(const Env *e, item_t x, ulong weight) {
#if WEIGHTED
  return times(e, x, weights_load(e, weight));
#else
  return x;
#endif
}

INLINE ulong first_weight(ulong outer, ulong sharing, ulong weights_step) {
  return WEIGHTED && weights_step ? outer / sharing * weights_step : 0;
}

#if SHORT_LINES

// Rows of even length are halved by folding neighbours, all in one loop. Returns the length that is left.
INLINE ulong halve_rows(const Env *e, item_t *x, ulong rows, ulong n) {
  for (; n % 2 == 0; n /= 2) {
    item_t pairs[STRIP / 2];
    EACH_COLUMN(rows * n / 2) pairs[k] = op(e, x[2 * k], x[2 * k + 1]);
    if (n % 4 == 0) {
      n /= 2;
      EACH_COLUMN(rows * n / 2) x[k] = op(e, pairs[2 * k], pairs[2 * k + 1]);
    } else
      EACH_COLUMN(rows * n / 2) x[k] = pairs[k];
  }
  return n;
}

// The lines of several outer indices are loaded in one loop, which is long enough to vectorise.
GROUP_KERNEL reduce_short_lines(ENV_PARAMS ulong outer, ulong n, ulong inner, ulong each, uint has_init,
                                ulong sharing, ulong weights_step) {
  OPEN_ENV;
  if (IN_ROWS)
    inner = 1;
  const ulong end = min((CHUNK + 1) * each, outer), size = n * inner, batch = STRIP / size;
  item_t x[STRIP], factors[WEIGHTED ? STRIP : 1];
  for (ulong first = CHUNK * each; first < end; first += batch) {
    const ulong count = min(batch, end - first);
    fetch_span(e, first * size + PAGE_AHEAD, count * size);
    EACH_LOAD(first * size, count * size, x[k] = loaded)
#if WEIGHTED
    for (ulong slab = 0; (weights_step || first == CHUNK * each) && slab < count; slab++) {
      const ulong weight = first_weight(first + slab, sharing, weights_step);
      EACH_COLUMN(size) factors[slab * size + k] = weights_load(e, weight + k / inner);
    }
    EACH_COLUMN(count * size) x[k] = times(e, x[k], factors[k]);
#endif
    const ulong steps = IN_ROWS ? halve_rows(e, x, count, n) : n;
    // A total goes to a place that has been read.
    for (ulong slab = 0; steps > 1 && slab < count; slab++) {
      CLANG_PRAGMA("clang loop vectorize(disable)")
      for (ulong column = 0; column < inner; column++) {
        const item_t *line = x + slab * steps * inner + column;
        item_t total = line[0];
        CLANG_PRAGMA("clang loop vectorize(disable) unroll(disable)")
        for (ulong step = 1; step < steps; step++)
          total = op(e, total, line[step * inner]);
        x[slab * inner + column] = total;
      }
    }
    if (has_init)
      EACH_COLUMN(count * inner) x[k] = op(e, init_load(e, 0), x[k]);
    EACH_COLUMN(count * inner) out_store(e, first * inner + k, x[k]);
  }
}

#else

// Starts or extends a block with `width` consecutive elements.
INLINE void add_step(const Env *e, bool starts, item_t *block, ulong i, ulong weight, ulong width) {
  if (starts)
    EACH_LOAD(i, width, block[k] = weighed(e, loaded, IN_ROWS ? weight + k : weight))
  else
    EACH_LOAD(i, width, block[k] = op(e, block[k], weighed(e, loaded, IN_ROWS ? weight + k : weight)))
}

// Few columns would leave the lanes of a vector empty. If `op` commutes, `joined` steps are then taken as one
// wider step, and folded together at the end. `joined` is a power of two.
INLINE void fold_strip(const Env *e, item_t *block, ulong i, ulong weight, ulong steps, ulong inner, ulong columns,
                       ulong joined) {
  const ulong width = joined * columns, pitch = joined * inner, whole = steps / joined;
  const ulong ahead = max(pitch, (ulong)PAGE_AHEAD);
  Levels levels;
  ulong blocks = 0;
  for (ulong done = 0; done < whole; done += BLOCK_STEPS) {
    if (done)
      push_block(e, &levels, blocks++, block, width);
    const ulong count = min(whole - done, (ulong)BLOCK_STEPS);
    for (ulong step = 0; step < count; step++, i += pitch, weight += joined) {
      if (STRIP > 1)
        fetch_span(e, i + ahead, width);
      add_step(e, !step, block, i, weight, width);
    }
  }
  ulong held = whole ? joined : steps;
  if (steps % joined)
    add_step(e, !whole, block, i, weight, steps % joined * columns);
  prepend_blocks(e, &levels, blocks, block, width);
#if IN_ROWS
  if (whole) {
    UNROLL for (int half_way = STRIP / 2; half_way; half_way /= 2)
      UNROLL for (int k = 0; k < half_way; k++) block[k] = op(e, block[k], block[k + half_way]);
    return;
  }
#endif
  for (; held > 1; held -= held / 2)
    EACH_COLUMN(held / 2 * columns) block[k] = op(e, block[k], block[k + (held - held / 2) * columns]);
}

GROUP_KERNEL reduce_strips(ENV_PARAMS ulong tasks, ulong n, ulong inner, ulong span, ulong joined, ulong each,
                           uint has_init, ulong sharing, ulong weights_step) {
  OPEN_ENV;
  if (IN_ROWS)
    inner = 1, joined = STRIP;
  const ulong parts = DIVIDE_UP(n, span), end = min((CHUNK + 1) * each, tasks);
  Task task = task_numbered(CHUNK * each, parts, inner);
  for (ulong number = CHUNK * each; number < end; number++, task = next_task(task, parts, inner)) {
    const ulong start = task.part * span, columns = IN_ROWS ? 1 : min(inner - task.column, (ulong)STRIP);
    const ulong place = (task.outer * parts + task.part) * inner + task.column;
    item_t totals[STRIP];
    fold_strip(e, totals, (task.outer * n + start) * inner + task.column,
               first_weight(task.outer, sharing, weights_step) + start, min(span, n - start), inner, columns, joined);
    if (has_init)
      EACH_COLUMN(columns) totals[k] = op(e, init_load(e, 0), totals[k]);
    EACH_COLUMN(columns) out_store(e, place + k, totals[k]);
  }
}

#endif
