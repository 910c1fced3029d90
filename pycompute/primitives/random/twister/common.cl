// Matsumoto and Nishimura's MT19937, on one work-group. `state` is the last 624 words of the recurrence.

#define DEGREE 624
#define MIDDLE 397
// A new word needs the one that is this far back, so this many can be made at once.
#define LAG (DEGREE - MIDDLE)

INLINE uint twist(uint upper, uint lower) {
  return ((upper & 0x80000000u) | (lower & 0x7FFFFFFFu)) >> 1 ^ (-(lower & 1) & 0x9908B0DFu);
}

INLINE uint temper(uint x) {
  x ^= x >> 11;
  x ^= x << 7 & 0x9D2C5680u;
  x ^= x << 15 & 0xEFC60000u;
  return x ^ x >> 18;
}

// Intel's CPU driver vectorises only with `restrict`, and Oclgrind cannot run it.
#if HOST_COMPILER
#define APART restrict
#else
#define APART
#endif

// Words k, k + LAG and k + 2 LAG fall to one work-item, so none reads a new word that another wrote.
INLINE void next_words(local const uint *APART old, local uint *APART fresh) {
  for (int k = ITEM; k < LAG; k += GROUP)
    fresh[k] = old[k + MIDDLE] ^ twist(old[k], old[k + 1]);
  for (int k = ITEM + LAG; k < 2 * LAG; k += GROUP)
    fresh[k] = fresh[k - LAG] ^ twist(old[k], old[k + 1]);
  for (int k = ITEM + 2 * LAG; k < DEGREE - 1; k += GROUP)
    fresh[k] = fresh[k - LAG] ^ twist(old[k], old[k + 1]);
  if (ITEM == (DEGREE - 1) % LAG % GROUP)
    fresh[DEGREE - 1] = fresh[MIDDLE - 1] ^ twist(old[DEGREE - 1], old[MIDDLE] ^ twist(old[0], old[1]));
}

GROUP_KERNEL generate(ENV_PARAMS ulong n) {
  OPEN_ENV;
  local uint words[2][DEGREE];
  for (int k = ITEM; k < DEGREE; k += GROUP)
    words[0][k] = state_load(e, k);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  uint side = 0, count = 0;
  for (ulong i = 0; i < n; i += DEGREE) {
    next_words(words[side], words[side ^ 1]);
    group_sync();
    side ^= 1;
    count = span_length(i, DEGREE, n);
    for (uint k = ITEM; k < count; k += GROUP)
      out_store(e, i + k, temper(words[side][k]));
  }
  for (uint k = ITEM; k < DEGREE; k += GROUP)
    state_store(e, k, k + count < DEGREE ? words[side ^ 1][k + count] : words[side][k + count - DEGREE]);
}
