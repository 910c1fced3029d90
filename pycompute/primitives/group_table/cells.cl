// What a table holds. A key finds a slot, and each slot has `width` cells of 64 bits that start at
// zero. Cells take only integer sums and maxima, which come out the same in any order.
//
// COLUMNS(X) lists X(c, kind) for each column.
//
// A float sum is exact. It is a fixed-point number whose limbs stand `radix` bits apart, so that a significand,
// shifted by less than that, is one integer add to one limb (two for a double). The rest of a limb's bits are room
// for carries. The limbs cover a window of exponents, and the host widens the window if a value lies outside it.

#include "hashing.cl"

#define COUNT 0
#define INTEGER_SUM 1
#define MAX32 2
#define MAX64 3
#define FLOAT_SUM 4
#define DOUBLE_SUM 5
#define IS_MAX(kind) ((kind) == MAX32 || (kind) == MAX64)

// The high word of a float has its sign, its biased exponent, and the top of its fraction.
#define HIGH_WORD(kind, word) (uint)((kind) == DOUBLE_SUM ? (word) >> 32 : (word))
#define LOW_WORD(kind, word) (uint)((kind) == DOUBLE_SUM ? (word) : 0)
#define TOP_BITS(kind) ((kind) == DOUBLE_SUM ? 20 : 23)
#define NOT_FINITE(kind) ((kind) == DOUBLE_SUM ? 2047u : 255u)

// Row k of a sample of `count`.
INLINE ulong sampled_row(ulong k, ulong count, ulong n) { return count == n ? k : sample_place(k, n); }

// The words of `status`.
#define GROUPS 0
#define CLAIMED 1
#define MISSED_EXPONENTS 2
#define STATUS_WORDS (MISSED_EXPONENTS + 2 * MOST_COLUMNS)

// A column's cells in a slot. A float sum's first cell counts infinities, and the others are its limbs, of which
// the lowest stands at the biased exponent `lowest`. Most values reach the cell `usual`.
typedef struct {
  uint first, cells, usual, lowest, radix, inverse_radix;
} Column;

// Each column has 32 bits of `shapes`: 10 for its cells, 6 for those above the usual one, and its lowest exponent.
INLINE uint unpack_columns(Column *columns, const ulong *shapes, uint radix) {
  uint width = 0;
  UNROLL for (int c = 0; c < COLUMN_COUNT; c++) {
    const uint shape = shapes[c / 2] >> c % 2 * 32;
    columns[c].first = width;
    columns[c].cells = shape & 0x3FF;
    columns[c].usual = columns[c].cells - 1 - (shape >> 10 & 0x3F);
    columns[c].lowest = shape >> 16;
    columns[c].radix = radix;
    columns[c].inverse_radix = DIVIDE_UP(1u << 20, radix);
    width += columns[c].cells;
  }
  return width;
}

#define OPEN_COLUMNS                                                                                                   \
  const ulong shapes[] = {shapes0, shapes1, shapes2, shapes3};                                                         \
  Column columns[COLUMN_COUNT + 1];                                                                                    \
  const uint width = unpack_columns(columns, shapes, radix)
