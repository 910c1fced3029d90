// How a GPU updates cells in global memory, and entries in local memory.

#include "group_table/common.cl"

// 32-bit atomics are all that OpenCL 1.2 promises, and all that NVIDIA's local memory has.
#define ADD_IN_HALVES(low, high, amount, before)                                                                       \
  const uint before = atomic_add(low, (uint)(amount)), carried = (uint)((amount) >> 32) + (before > ~(uint)(amount));  \
  if (carried)                                                                                                         \
  atomic_add(high, carried)

// The halves of a torn load may be of different times, and only the high one is sure to be no greater than now.
#ifdef LOADS_MAY_TEAR
#define TRUSTED_BITS 0xFFFFFFFF00000000ul
#else
#define TRUSTED_BITS ULONG_MAX
#endif

#if ATOMICS64
#define RAISE_TO(space, cell, amount)                                                                                  \
  for (ulong seen = PEEK(space, ulong, cell) & TRUSTED_BITS, before; seen < (amount); seen = before)                   \
    if ((before = atom_cmpxchg(cell, seen, amount)) == seen)                                                           \
      break;
#else
#define RAISE_TO(space, cell, amount)
#endif

INLINE void update_global(global ulong *cell, int kind, ulong amount) {
  global uint *halves = (global uint *)cell;
  if (kind == COUNT)
    atomic_add(halves, (uint)amount);
  else if (kind == MAX32)
    atomic_max(halves, (uint)amount);
#if PTX
  else if (kind == MAX64)
    asm volatile("red.global.max.u64 [%0], %1;" ::"l"(cell), "l"(amount));
  else
    asm volatile("red.global.add.u64 [%0], %1;" ::"l"(cell), "l"(amount));
#else
  else if (kind == MAX64) {
    RAISE_TO(global, cell, amount)
  } else {
    ADD_IN_HALVES(halves, halves + 1, amount, before);
  }
#endif
}

// Local memory has a row of `entries` words of 64 bits for each cell. Other kinds than MAX64 use it as a row of low
// halves and a row of high ones, which keeps neighbours in different banks.
// Returns whether the entry is sure not to be zero afterwards.
INLINE bool update_local(local uint *row, uint entries, uint entry, int kind, ulong amount) {
  if (kind == COUNT)
    atomic_inc(row + entry);
  else if (kind == MAX32)
    atomic_max(row + entry, (uint)amount);
  else if (kind == MAX64) {
    RAISE_TO(local, (local ulong *)row + entry, amount)
  } else {
    ADD_IN_HALVES(row + entry, row + entries + entry, amount, before);
    return before + (uint)amount;
  }
  return amount;
}

#define HALVES(kind) ((kind) == COUNT || (kind) == MAX32 ? 1 : 2)

INLINE ulong local_cell(local const uint *row, uint entries, uint entry, int kind) {
  if (kind == MAX64)
    return ((local const ulong *)row)[entry];
  return HALVES(kind) == 1 ? row[entry] : upsample(row[entries + entry], row[entry]);
}

// As `term_of`, but a float that is not finite goes to the column's first cell.
INLINE Term full_term(const Column *columns, global uint *status, int c, int kind, int piece, ulong word) {
  Term term = term_of(columns + c, kind, piece, word);
  if (term.is_outside && piece == PIECES(kind) - 1) {
    term.amount = outside_amount(status, c, kind, word);
    term.cell = 0;
  }
  return term;
}

#define EACH_HELD UNROLL for (int row = 0; row < ROWS; row++) UNROLL for (int k = 0; k < VECTOR_WIDTH; k++)
#define EXISTS (vector_start(row) + k < count)
#define CELL_AT(slot, cell) (cells + (ulong)(slot) * slot_stride + (ulong)(cell) * cell_stride)
