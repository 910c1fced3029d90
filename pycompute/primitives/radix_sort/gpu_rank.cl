// Stable ranking of a tile's elements by an 8-bit digit.
//
// This is Onesweep's warp-level multi-split. A logical warp holds a contiguous part of the tile, one row of
// LOGICAL_WARP elements after another, and has a counter for each digit. `count_digit` adds to these; `place_digits`
// scans them into starting places; then `take_place` hands the places out row by row.

#define DIGITS 256
#define WARPS DIVIDE_UP(GROUP, LOGICAL_WARP)
#define LOGICAL_WARP_ID (ITEM / LOGICAL_WARP)
#define LOGICAL_LANE (ITEM % LOGICAL_WARP)

typedef struct {
  uint of[WARPS][DIGITS];
} Counters;

// This work-item's elements lie `ranked_step` apart in the tile. The last warp may be short.
INLINE uint ranked_first(void) { return LOGICAL_WARP_ID * LOGICAL_WARP * ITEMS_PER_THREAD + LOGICAL_LANE; }
INLINE uint ranked_step(void) {
  return GROUP % LOGICAL_WARP && LOGICAL_WARP_ID == WARPS - 1 ? GROUP % LOGICAL_WARP : LOGICAL_WARP;
}

INLINE void clear_counters(local Counters *m) {
  local uint *all = (local uint *)m;
  UNROLL for (uint k = 0; k < WARPS * DIGITS; k += GROUP) if (k + GROUP <= WARPS * DIGITS || k + ITEM < WARPS * DIGITS)
    all[k + ITEM] = 0;
}

INLINE void count_digit(local Counters *m, uint digit) { atomic_inc(&m->of[LOGICAL_WARP_ID][digit]); }

// Each work-item owns OWNED consecutive digits: it scans their counts and does their look-back.
#define OWNED DIVIDE_UP(DIGITS, GROUP)
#define OWNERS DIVIDE_UP(DIGITS, OWNED)
#define EACH_OWNED_DIGIT                                                                                               \
  UNROLL for (uint slot = 0, digit = ITEM * OWNED; slot < OWNED; slot++, digit++) if (digit < DIGITS)

INLINE uint total_count(local Counters *m, uint digit) {
  uint total = 0;
  UNROLL for (uint warp = 0; warp < WARPS; warp++) total += m->of[warp][digit];
  return total;
}

// The sum of the counts of the digits before this work-item's. Contains a barrier.
INLINE item_t first_owned_place(const Env *e, local GroupScan *scan, uint counts[OWNED]) {
  item_t owned = 0, start;
  EACH_OWNED_DIGIT owned += counts[slot];
  group_scan(e, scan, owned, OWNERS, &start);
  return ITEM == 0 ? 0 : start;
}

// Turns the warps' counters into their first places in the ordered tile. Contains barriers.
INLINE void place_digits(const Env *e, local Counters *m, local GroupScan *scan, uint counts[OWNED],
                         uint starts[OWNED]) {
  item_t start = first_owned_place(e, scan, counts);
  EACH_OWNED_DIGIT {
    starts[slot] = start;
    UNROLL for (uint warp = 0; warp < WARPS; warp++) {
      const uint count = m->of[warp][digit];
      m->of[warp][digit] = start;
      start += count;
    }
  }
  group_sync();
}

#if PTX

// The lanes that agree with this one in one bit of the digit. A lane whose bit is clear complements the ballot.
// That is written as x * -1 - 1, since ranking saturates the integer unit and a multiply-add runs on another. The
// compiler would simplify a -1 that it could see.
INLINE uint lanes_agreeing(uint digit, uint bit) {
  const int minus_one = -(int)get_num_groups(1);
  uint lanes;
  asm volatile("{ .reg .pred set; .reg .b32 masked; and.b32 masked, %1, %2; setp.ne.u32 set, masked, 0;"
               "vote.sync.ballot.b32 %0, set, -1; @!set mad.lo.s32 %0, %0, %3, %3; }"
               : "=r"(lanes)
               : "r"(digit), "r"(1u << bit), "r"(minus_one));
  return lanes;
}

INLINE uint all_three(uint a, uint b, uint c) {
  asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(a) : "r"(b), "r"(c));
  return a;
}

// The lanes that hold the same digit as this one: a ballot per bit is faster than `match.any`.
INLINE uint lanes_like(uint digit) {
  uint alike = lanes_agreeing(digit, 0);
  UNROLL for (uint bit = 1; bit < 7; bit += 2) {
    const uint next = lanes_agreeing(digit, bit);
    alike = all_three(alike, next, lanes_agreeing(digit, bit + 1));
  }
  return alike & lanes_agreeing(digit, 7);
}

INLINE uint take_place(local Counters *m, uint digit) {
  const uint alike = lanes_like(digit);
  local uint *counter = &m->of[LOGICAL_WARP_ID][digit];
  const uint place = *counter + popcount(alike & ((1u << LANE) - 1));
  warp_sync();
  if (!(alike & ~1u << LANE))
    *counter = place + 1;
  warp_sync();
  return place;
}

#else

// Lanes with the same digit find each other in the upper half of its counter. Contains barriers.
INLINE uint take_place(local Counters *m, uint digit) {
  local uint *counter = &m->of[LOGICAL_WARP_ID][digit];
  const uint mark = 0x10000u << LOGICAL_LANE;
  atomic_add(counter, mark);
  logical_warp_sync();
  const uint seen = *counter;
  logical_warp_sync();
  atomic_add(counter, 1 - mark);
  return (seen & 0xFFFF) + popcount((seen & (mark - 1)) >> 16);
}

#endif
