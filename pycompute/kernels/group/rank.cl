// Stable ranking of a tile's elements by an 8-bit digit.
//
// A team of consecutive work-items holds a contiguous part of the tile, one row of TEAM elements after
// another, and has a counter for each digit. `count_digit` adds to these; the caller turns them into
// starting places; then `take_place` hands the places out row by row.

#define DIGITS 256
#define TEAMS DIVIDE_UP(GROUP, TEAM)
#define TEAM_ID (ITEM / TEAM)
#define MEMBER (ITEM % TEAM)

typedef struct {
  uint of[TEAMS][DIGITS];
} Counters;

// Where this work-item's element of `row` lies in the tile. The last team may be short.
INLINE uint ranked_position(int row, uint rows) {
  const uint members = GROUP % TEAM && TEAM_ID == TEAMS - 1 ? GROUP % TEAM : TEAM;
  return TEAM_ID * TEAM * rows + row * members + MEMBER;
}

INLINE void clear_counters(local Counters *m) {
  local uint *all = m->of[0];
  UNROLL for (uint k = 0; k < TEAMS * DIGITS; k += GROUP) if (k + GROUP <= TEAMS * DIGITS || k + ITEM < TEAMS * DIGITS)
    all[k + ITEM] = 0;
}

INLINE void count_digit(local Counters *m, uint digit) { atomic_inc(&m->of[TEAM_ID][digit]); }

#if PTX

// The lanes that hold the same digit as this one: a ballot per bit is faster than `match.any`.
INLINE uint lanes_like(uint digit) {
  uint alike = ~0u;
  UNROLL for (uint bit = 1; bit < DIGITS; bit *= 2) {
    uint agree;
    asm volatile("{ .reg .pred set; .reg .b32 masked; and.b32 masked, %1, %2; setp.ne.u32 set, masked, 0;"
                 "vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
                 : "=r"(agree)
                 : "r"(digit), "r"(bit));
    alike &= agree;
  }
  return alike;
}

INLINE uint take_place(local Counters *m, uint digit) {
  const uint alike = lanes_like(digit), last = 31 - clz(alike);
  const uint earlier = popcount(alike & ((1u << LANE) - 1));
  uint start = 0;
  if (LANE == last)
    start = atomic_add(&m->of[TEAM_ID][digit], earlier + 1);
  return word_from_lane(start, last) + earlier;
}

#else

// Members with the same digit find each other in the upper half of its counter. Contains barriers.
INLINE uint take_place(local Counters *m, uint digit) {
  local uint *counter = &m->of[TEAM_ID][digit];
  const uint mark = 0x10000u << MEMBER;
  atomic_add(counter, mark);
  group_sync();
  const uint seen = *counter;
  group_sync();
  atomic_add(counter, 1 - mark);
  return (seen & 0xFFFF) + popcount((seen & (mark - 1)) >> 16);
}

#endif
