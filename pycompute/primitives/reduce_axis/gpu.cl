// Folds each part of each line by `op`. A work-item folds its share of the steps, and those of one line join
// their shares in a tree. `init` is a one-element range, used if `has_init`.
//
// If `op` COMMUTES, a line's work-items take turns, which coalesces their loads. Otherwise each takes consecutive
// steps. With WEIGHTED, an element counts `times` the weight of its step; `sharing` values of the outer index
// use the same weights, and the next lie `weights_step` further on.

typedef in_t item_t;

#include "axis/gpu_place.cl"

// Loads in flight for each work-item.
#define BATCH (ROWS < 8 ? ROWS : 8)

INLINE void load_step(bool wide, const Env *e, ulong i, ulong weight, item_t x[VECTOR_WIDTH]) {
  LOAD_VECTOR(in, wide, i, x)
#if WEIGHTED && IN_ROWS
  item_t factors[VECTOR_WIDTH];
  LOAD_VECTOR(weights, wide, weight, factors)
  UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) x[k] = times(e, x[k], factors[k]);
#elif WEIGHTED
  const item_t factor = weights_load(e, weight);
  UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) x[k] = times(e, x[k], factor);
#endif
}

INLINE void add_step(const Env *e, bool first, item_t x[VECTOR_WIDTH], item_t total[LANES]) {
  UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (IN_ROWS && k) x[0] = op(e, x[0], x[k]);
  EACH_LANE total[lane] = first ? x[lane] : op(e, total[lane], x[lane]);
}

// Both loops combine in the same order, so float sums do not depend on alignment.
INLINE void fold_share(const Env *e, bool wide, ulong i, ulong pitch, ulong weight, uint weight_pitch, uint count,
                       item_t total[LANES]) {
  uint done = 0;
  _Pragma("unroll 1") for (; wide && done + BATCH <= count; done += BATCH) {
    item_t x[BATCH][VECTOR_WIDTH];
    UNROLL for (int row = 0; row < BATCH; row++, i += pitch, weight += weight_pitch)
      load_step(true, e, i, weight, x[row]);
    UNROLL for (int row = 0; row < BATCH; row++) add_step(e, !row && !done, x[row], total);
  }
  _Pragma("unroll 1") for (; done < count; done++, i += pitch, weight += weight_pitch) {
    item_t x[VECTOR_WIDTH];
    load_step(wide, e, i, weight, x);
    add_step(e, !done, x, total);
  }
}

GROUP_KERNEL reduce_axis(ENV_PARAMS ulong outer, ulong n, ulong columns, uint span, uint parts, uint across,
                         uint along, uint repeats, uint has_init, ulong sharing, ulong weights_step) {
  OPEN_ENV;
  local item_t shares[LANES][GROUP];
  Place at = place_in_group(n, columns, span, parts, across, along, repeats);
  const uint each = DIVIDE_UP(at.steps, along), stride = COMMUTES ? along : 1;
  const uint members = COMMUTES ? min(along, at.steps) : DIVIDE_UP(at.steps, each);
  const uint first = COMMUTES ? at.member : at.member * each;
  const uint count = COMMUTES ? DIVIDE_UP(at.steps - first, along) : min(each, at.steps - first);
  const uint step_length = VECTOR_WIDTH / LANES;
  bool wide = in_wide(e);
#if WEIGHTED && IN_ROWS
  wide &= weights_wide(e) && weights_step % VECTOR_WIDTH == 0;
#endif

  for (uint repeat = 0; repeat < repeats; repeat++, at.outer += at.stacked) {
    const bool holds = at.used && at.outer < outer && at.member < members;
    const ulong step = at.start + first;
    const ulong weight = WEIGHTED && weights_step ? at.outer / sharing * weights_step : 0;
    item_t total[LANES];
    if (holds)
      fold_share(e, wide, ((at.outer * n + step) * columns + at.column) * VECTOR_WIDTH,
                 stride * columns * VECTOR_WIDTH, weight + step * step_length, stride * step_length, count, total);

    // A member writes its share once, in the round in which another takes it.
    for (uint distance = 1; distance < along; distance *= 2) {
      const uint low_bits = at.member & (2 * distance - 1);
      if (holds && low_bits == distance)
        EACH_LANE shares[lane][ITEM] = total[lane];
      group_sync();
      if (holds && low_bits == 0 && at.member + distance < members)
        EACH_LANE total[lane] = op(e, total[lane], shares[lane][ITEM + distance * across]);
    }

    if (holds && at.member == 0) {
      const ulong place = place_of_part(at, at.part, columns);
      if (has_init)
        EACH_LANE total[lane] = op(e, init_load(e, 0), total[lane]);
#if LANES > 1
      if (out_wide(e))
        out_store_vector(e, place, total);
      else
#endif
        EACH_LANE out_store(e, place + lane, total[lane]);
    }
    if (!UNROLLED || along > 1)
      group_sync();
  }
}
