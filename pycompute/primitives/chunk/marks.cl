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

// Sixteen entries: each choice of lanes 0 to 3, followed by the `high` lanes. Working the table out bit by bit
// would take a compiler longer than most kernels do.
#define BEFORE(high)                                                                                                   \
  high, 0x00 | high << 8, 0x01 | high << 8, 0x0100 | high << 16, 0x02 | high << 8, 0x0200 | high << 16,                \
      0x0201 | high << 16, 0x020100 | high << 24, 0x03 | high << 8, 0x0300 | high << 16, 0x0301 | high << 16,          \
      0x030100 | high << 24, 0x0302 | high << 16, 0x030200 | high << 24, 0x030201 | high << 24, 0x03020100 | high << 32
// The marked lanes in order, a byte for each, and then zeros.
constant ulong marked_lanes[256] = {BEFORE(0ul),      BEFORE(0x04ul),     BEFORE(0x05ul),     BEFORE(0x0504ul),
                                    BEFORE(0x06ul),   BEFORE(0x0604ul),   BEFORE(0x0605ul),   BEFORE(0x060504ul),
                                    BEFORE(0x07ul),   BEFORE(0x0704ul),   BEFORE(0x0705ul),   BEFORE(0x070504ul),
                                    BEFORE(0x0706ul), BEFORE(0x070604ul), BEFORE(0x070605ul), BEFORE(0x07060504ul)};

// The elements whose offsets are listed at once. Each offset then fits a byte.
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
