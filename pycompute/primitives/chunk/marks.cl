// Picks out elements with no branch: a word has a mark for each of 32, and a table turns eight marks into the
// numbers of their lanes.

// Loading these takes Intel's driver fewer instructions than counting in every lane.
constant uint lane_numbers[32] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                  16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

// Defines `marks`, with a bit for each of the 32 values of `offset` from `base` on that passes `test`.
// Compilers vectorise this loop, but not if they unroll it first. Four of the widest vectors would overshoot
// it, and leave it scalar.
#define MARK_EACH(marks, base, test)                                                                                   \
  uint marks = 0;                                                                                                      \
  CLANG_PRAGMA("clang loop interleave_count(2)") _Pragma("unroll 1") for (ulong k = 0; k < 32; k++) {                  \
    const ulong offset = (base) + k;                                                                                   \
    marks |= (uint)(bool)(test) << lane_numbers[k];                                                                    \
  }

#define BIT_COUNT(byte) (((byte) * 0x08040201u >> 3 & 0x11111111) % 15)
#define LANE(marks, lane) (((marks) >> lane & 1ul) * lane << 8 * BIT_COUNT((marks) % (1 << lane)))
#define LANES_1(m) LANE(m, 1) | LANE(m, 2) | LANE(m, 3) | LANE(m, 4) | LANE(m, 5) | LANE(m, 6) | LANE(m, 7)
#define LANES_4(m) LANES_1(m), LANES_1(m + 1), LANES_1(m + 2), LANES_1(m + 3)
#define LANES_16(m) LANES_4(m), LANES_4(m + 4), LANES_4(m + 8), LANES_4(m + 12)
#define LANES_64(m) LANES_16(m), LANES_16(m + 16), LANES_16(m + 32), LANES_16(m + 48)
// The marked lanes in order, a byte for each, and then zeros.
constant ulong marked_lanes[256] = {LANES_64(0), LANES_64(64), LANES_64(128), LANES_64(192)};

// An offset within this many elements fits a byte.
#define LISTED 256

// Stores the eight bytes of `word` at any address, the lowest first.
#if HOST_COMPILER
typedef ulong __attribute__((aligned(1), may_alias)) unaligned_ulong;
#define STORE_BYTES(address, word) *(unaligned_ulong *)(address) = (word)
#else
#define STORE_BYTES(address, word) for (int byte = 0; byte < 8; byte++) (address)[byte] = (word) >> 8 * byte
#endif

// Appends each `offset` below `count` that passes `test` to the bytes at `next`, and moves `next` on.
#define LIST_OFFSETS(next, count, test)                                                                                \
  for (ulong base = 0; base < (count); base += 32) {                                                                   \
    if (base + 32 > (count)) {                                                                                         \
      _Pragma("unroll 1") for (ulong offset = base; offset < (count); offset++) if (test) *next++ = offset;            \
      break;                                                                                                           \
    }                                                                                                                  \
    MARK_EACH(marks, base, test);                                                                                      \
    UNROLL for (int lane = 0; lane < 32; lane += 8) {                                                                  \
      const uint eight = marks >> lane & 255;                                                                          \
      STORE_BYTES(next, marked_lanes[eight] + (base + lane) * 0x0101010101010101);                                     \
      next += popcount(eight);                                                                                         \
    }                                                                                                                  \
  }
