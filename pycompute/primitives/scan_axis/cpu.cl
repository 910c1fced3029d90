// Inclusive or EXCLUSIVE scan by `op` of each part of each line. `init` is a one-element range, used if
// `has_init`; an exclusive scan always has one. A later part starts from the running total of the part before,
// in `carries`, which includes `init`.
//
// A block of steps is scanned apart from the carry, so that float sums round about as pairwise ones do.

typedef in_t item_t;

#include "axis/cpu_loads.cl"
#include "axis/cpu_levels.cl"

#if NARROW

INLINE void scan_line(const Env *e, const item_t *x, ulong i, ulong count, ulong inner, item_t carry,
                      bool has_carry, item_t *total) {
  item_t running = x[0];
  if (EXCLUSIVE) {
    out_store(e, i, carry);
    for (ulong k = inner; k < count * inner; k += inner) {
      out_store(e, i + k, op(e, carry, running));
      running = op(e, running, x[k]);
    }
  } else if (has_carry) {
    out_store(e, i, op(e, carry, running));
    for (ulong k = inner; k < count * inner; k += inner)
      out_store(e, i + k, op(e, carry, running = op(e, running, x[k])));
  } else {
    out_store(e, i, running);
    for (ulong k = inner; k < count * inner; k += inner)
      out_store(e, i + k, running = op(e, running, x[k]));
  }
  *total = running;
}

// The strip is all the columns, and too few for a vector. So a block is loaded whole, and scanned line by line.
INLINE void scan_block(const Env *e, ulong i, ulong count, ulong inner, ulong width, const item_t *carry,
                       bool has_carry, item_t *total) {
  item_t x[BLOCK_STEPS * STRIP];
  fetch_span(e, i + PAGE_AHEAD, count * inner);
  EACH_LOAD(i, count * inner, x[k] = loaded)
  EACH_COLUMN(width) scan_line(e, x + k, i + k, count, inner, carry[k], has_carry, total + k);
}

#else

// A step is loaded before any of it is stored, since `out` may be `in`.
INLINE void scan_block(const Env *e, ulong i, ulong count, ulong inner, ulong width, const item_t *carry,
                       bool has_carry, item_t *total) {
  for (ulong step = 0; step < count; step++, i += inner) {
    item_t x[STRIP];
    fetch_span(e, i + max(inner, (ulong)PAGE_AHEAD), width);
    EACH_LOAD(i, width, x[k] = loaded)
    if (EXCLUSIVE && step)
      EACH_COLUMN(width) out_store(e, i + k, op(e, carry[k], total[k]));
    else if (EXCLUSIVE)
      EACH_COLUMN(width) out_store(e, i + k, carry[k]);
    if (step)
      EACH_COLUMN(width) total[k] = op(e, total[k], x[k]);
    else
      EACH_COLUMN(width) total[k] = x[k];
    if (!EXCLUSIVE && has_carry)
      EACH_COLUMN(width) out_store(e, i + k, op(e, carry[k], total[k]));
    else if (!EXCLUSIVE)
      EACH_COLUMN(width) out_store(e, i + k, total[k]);
  }
}

#endif

GROUP_KERNEL scan_strips(ENV_PARAMS ulong tasks, ulong n, ulong inner, ulong span, ulong each,
                         global const item_t *carries, uint has_init) {
  OPEN_ENV;
  if (IN_ROWS)
    inner = 1;
  const ulong parts = DIVIDE_UP(n, span), end = min((CHUNK + 1) * each, tasks);
  Task task = task_numbered(CHUNK * each, parts, inner);
  for (ulong number = CHUNK * each; number < end; number++, task = next_task(task, parts, inner)) {
    const ulong start = task.part * span, steps = min(span, n - start);
    const ulong width = IN_ROWS ? 1 : min(inner - task.column, (ulong)STRIP);
    const bool has_base = has_init || task.part;
    item_t base[STRIP], carry[STRIP], total[STRIP];
    if (task.part)
      EACH_COLUMN(width) base[k] = carry[k] = carries[(task.outer * parts + task.part - 1) * inner + task.column + k];
    else if (has_init)
      EACH_COLUMN(width) base[k] = carry[k] = init_load(e, 0);

    Levels levels;
    for (ulong done = 0, blocks = 0;; blocks++) {
      scan_block(e, (task.outer * n + start + done) * inner + task.column, min(steps - done, (ulong)BLOCK_STEPS),
                 inner, width, carry, has_base || done, total);
      done += BLOCK_STEPS;
      if (done >= steps)
        break;
      EACH_COLUMN(width) carry[k] = total[k];
      prepend_blocks(e, &levels, blocks, carry, width);
      if (has_base)
        EACH_COLUMN(width) carry[k] = op(e, base[k], carry[k]);
      push_block(e, &levels, blocks, total, width);
    }
  }
}
