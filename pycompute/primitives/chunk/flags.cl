// Lists the rows of a block that a scalar loop has flagged, with no branch.

#include "chunk/marks.cl"

// A byte of 0 or 1 for each row.
typedef union {
  uchar of[LISTED];
  ulong eights[LISTED / 8];
} Flags;

// Gives how many offsets it wrote to `list`, which needs room for eight more than `count`.
INLINE ulong list_flagged(Flags *flags, uint count, uchar *list) {
  for (uint k = count; k % 8; k++)
    flags->of[k] = 0;
  ulong length = 0;
  for (ulong base = 0; base < count; base += 8) {
    const uint eight = flags->eights[base / 8] * 0x0102040810204080ul >> 56;
    STORE_BYTES(list + length, marked_lanes[eight] + base * 0x0101010101010101ul);
    length += popcount(eight);
  }
  return length;
}
