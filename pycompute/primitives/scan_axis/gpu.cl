// Inclusive or EXCLUSIVE scan by `op` of each part of each line. `init` is a one-element range, used if
// `has_init`; an exclusive scan always has one. A later part starts from the running total of the part before,
// in `carries`, which includes `init`.
//
// A line's work-items go down its part in rounds. In each, a work-item holds HELD consecutive steps in registers,
// and together they scan their totals in local memory or by shuffles (Hillis and Steele, 1986).

typedef in_t item_t;

#include "axis/gpu_place.cl"

#define HELD ROWS

// Loads `count` steps, and scans them.
INLINE void scan_held(bool whole, const Env *e, ulong i, ulong pitch, uint count, item_t x[HELD][VECTOR_WIDTH],
                      item_t total[LANES]) {
  UNROLL for (int row = 0; row < HELD; row++) if (whole || row < count) {
    LOAD_VECTOR(in, whole || in_wide(e), i + row * pitch, x[row])
  }
  UNROLL for (int row = 0; row < HELD; row++) if (whole || row < count) {
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++)
      x[row][k] = total[k % LANES] = row || k >= LANES ? op(e, total[k % LANES], x[row][k]) : x[row][k];
  }
}

INLINE void store_held(const Env *e, ulong i, ulong pitch, uint count, item_t x[HELD][VECTOR_WIDTH],
                       const item_t prefix[LANES], bool has_prefix) {
  item_t before[LANES];
  EACH_LANE before[lane] = prefix[lane];
  UNROLL for (int row = 0; row < HELD; row++) if (row < count) {
    item_t y[VECTOR_WIDTH];
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) {
      const item_t next = has_prefix ? op(e, prefix[k % LANES], x[row][k]) : x[row][k];
      y[k] = EXCLUSIVE ? before[k % LANES] : next;
      before[k % LANES] = next;
    }
    if (out_wide(e))
      out_store_vector(e, i + row * pitch, y);
    else
      UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) out_store(e, i + row * pitch + k, y[k]);
  }
}

// `share_totals` leaves in `totals` what `total_through` needs to give a line's total up to any of its work-items.
// Each exchange writes the side that the one before did not, so one barrier does for it.
#if PTX && IN_ROWS

#include "axis/gpu_shuffle.cl"

INLINE void share_totals(const Env *e, local item_t totals[2][LANES][GROUP], uint *side, item_t total[LANES],
                         bool holds, uint member, uint across, uint along) {
  UNROLL for (uint distance = 1; distance < WARP; distance *= 2) if (distance < along) {
    item_t earlier;
    SHUFFLE(item_t, earlier, word_from_below, total[0], distance)
    if (holds && min(member, LANE) >= distance)
      total[0] = op(e, earlier, total[0]);
  }
  *side ^= 1;
  if (holds)
    totals[*side][0][ITEM] = total[0];
  group_sync();
}

// Each warp has scanned its own part of the line that starts at work-item `first`.
INLINE item_t total_through(const Env *e, local const item_t *totals, uint first, uint item) {
  item_t total = totals[item];
  _Pragma("unroll 1") for (uint next = item / WARP * WARP; next > first; next -= WARP)
    total = op(e, totals[next - 1], total);
  return total;
}

#else

INLINE void share_totals(const Env *e, local item_t totals[2][LANES][GROUP], uint *side, item_t total[LANES],
                         bool holds, uint member, uint across, uint along) {
  for (uint distance = 1;; distance *= 2) {
    *side ^= 1;
    if (holds)
      EACH_LANE totals[*side][lane][ITEM] = total[lane];
    group_sync();
    if (distance >= along)
      break;
    if (holds && member >= distance)
      EACH_LANE total[lane] = op(e, totals[*side][lane][ITEM - distance * across], total[lane]);
  }
}

INLINE item_t total_through(const Env *e, local const item_t *totals, uint first, uint item) { return totals[item]; }

#endif

GROUP_KERNEL scan_axis(ENV_PARAMS ulong outer, ulong n, ulong columns, uint span, uint parts, uint across,
                       uint along, global const item_t *carries, uint has_init) {
  OPEN_ENV;
  local item_t totals[2][LANES][GROUP];
  const Place at = place_in_group(n, columns, span, parts, across, along, 1);
  const bool used = at.used && at.outer < outer;
  const ulong pitch = IN_ROWS ? VECTOR_WIDTH : columns * VECTOR_WIDTH;
  const ulong line = (at.outer * n + at.start) * pitch + at.column * VECTOR_WIDTH;

  item_t carry[LANES];
  bool has_carry = has_init || at.part;
  if (used && has_carry)
    EACH_LANE carry[lane] = at.part ? carries[place_of_part(at, at.part - 1, columns) + lane] : init_load(e, 0);

  const uint leader = ITEM - at.member * across;
  uint side = 0;
  for (uint done = 0; done < at.steps; done += along * HELD) {
    const uint first = done + at.member * HELD, count = used ? min(sub_sat(at.steps, first), (uint)HELD) : 0;
    const bool whole = count == HELD && in_wide(e);
    item_t x[HELD][VECTOR_WIDTH], total[LANES], prefix[LANES];
    SPECIALISED(whole, scan_held(whole, e, line + first * pitch, pitch, count, x, total))
    share_totals(e, totals, &side, total, count, at.member, across, along);

    if (count) {
      EACH_LANE {
        prefix[lane] = carry[lane];
        if (at.member) {
          const item_t before = total_through(e, totals[side][lane], leader, ITEM - across);
          prefix[lane] = has_carry ? op(e, carry[lane], before) : before;
        }
      }
      store_held(e, line + first * pitch, pitch, count, x, prefix, has_carry || at.member);
      if (done + along * HELD < at.steps)
        EACH_LANE {
          const item_t all = total_through(e, totals[side][lane], leader, leader + (along - 1) * across);
          carry[lane] = has_carry ? op(e, carry[lane], all) : all;
        }
    }
    has_carry = true;
    end_together();
  }
}
