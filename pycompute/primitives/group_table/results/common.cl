// Stores `result(word, total, ...)` to `out` for each of a table's groups. A total has 64 bits.

typedef WORD keys_t;

#include "group_table/cells.cl"

// One slot's cells in all `copies` of the table.
typedef struct {
  global const ulong *first;
  ulong cell_stride, copy_stride;
  uint copies;
} Cells;

INLINE ulong merged_cell(const Cells *cells, uint cell, int kind) {
  ulong total = 0;
  ROLLED for (uint copy = 0; copy < (HAS_COPIES ? cells->copies : 1); copy++) {
    const ulong own = cells->first[copy * cells->copy_stride + cell * cells->cell_stride];
    total = IS_MAX(kind) ? max(total, own) : total + own;
  }
  return total;
}

// The bits of the float nearest to a fixed-point sum, with ties to even.
INLINE ulong rounded_sum(const Cells *cells, const Column *column, int kind) {
  const uint fraction_bits = kind == DOUBLE_SUM ? 52 : 23, radix = column->radix, limbs = column->cells - 1;
  const ulong sign = kind == DOUBLE_SUM ? 1ul << 63 : 1ul << 31, infinity = sign - (1ul << fraction_bits);
  const ulong infinities = merged_cell(cells, column->first, kind);
  if (infinities)
    return infinity | (!(uint)infinities ? sign : infinities >> 32 ? 1ul << (fraction_bits - 1) : 0);

  long carry = 0;
  ROLLED for (uint limb = 0; limb < limbs; limb++) {
    carry = (carry + (long)merged_cell(cells, column->first + 1 + limb, kind)) >> radix;
  }
  const bool negative = carry < 0;

  // The magnitude's digits come lowest first. `top` keeps the highest 64 bits so far, from the place `bottom`.
  ulong top = 0, sticky = 0;
  uint bottom = 0;
  carry = 0;
  ROLLED for (uint limb = 0; limb < limbs || carry; limb++) {
    const long own = limb < limbs ? merged_cell(cells, column->first + 1 + limb, kind) : 0;
    carry += negative ? -own : own;
    const ulong digit = carry & ((1 << radix) - 1);
    carry >>= radix;
    if (!digit)
      continue;
    const int excess = (int)(limb * radix - bottom) - (int)clz(digit);
    if (excess > 0) {
      sticky |= excess < 64 ? top << (64 - excess) : top;
      top = excess < 64 ? top >> excess : 0;
      bottom += excess;
    }
    top |= digit << (limb * radix - bottom);
  }
  if (!top)
    return 0;

  // `unit` is the biased exponent at which the lowest bit of `top` would be a significand's lowest.
  const int unit = column->lowest + bottom;
  const int dropped = max(63 - (int)clz(top) - (int)fraction_bits, 1 - unit);
  ulong significand = dropped > 0 ? top >> dropped : top << -dropped;
  if (dropped > 0)
    significand += (top << (64 - dropped) | (sticky != 0) | (significand & 1)) > 1ul << 63;
  return min(((ulong)(unit + dropped - 1) << fraction_bits) + significand, infinity) | (negative ? sign : 0);
}

#define TOTAL(c, kind)                                                                                                 \
  , kind >= FLOAT_SUM ? rounded_sum(&cells, columns + c, kind) : merged_cell(&cells, columns[c].first, kind)

// The slots in `used` are in the order of their keys. Only a hash table has `listed` words.
GROUP_KERNEL finish(ENV_PARAMS global const uint *status, global const ulong *all_cells, global const uint *used,
                    global const keys_t *listed, long origin, uint slot_stride, uint cell_stride, ulong copy_stride,
                    uint copies, ulong shapes0, ulong shapes1, ulong shapes2, ulong shapes3, uint radix,
                    uint capacity) {
  OPEN_ENV;
  OPEN_COLUMNS;
  const uint groups = status[GROUPS] <= capacity ? status[GROUPS] : 0;
  EACH_PLACE(g, groups) {
    const Cells cells = {all_cells + (ulong)used[g] * slot_stride, cell_stride, copy_stride, copies};
    // The loads below would wait for memory one after another.
    ROLLED for (uint cell = 1; PTX && cell < width; cell++) PREFETCH(cells.first + cell * cells.cell_stride, 0);
    const keys_t word = listed ? listed[g] : (keys_t)origin + used[g];
    out_store(e, g, result(e, word COLUMNS(TOTAL)));
  }
}
