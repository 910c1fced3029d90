// Park and Miller's generator with the multiplier of C++'s minstd_rand. Value i is the state times
// MULTIPLIER^(i + 1), so a work-item jumps to its first value and steps from there. A group takes `span`.

#define MULTIPLIER 48271u
#define MODULUS 0x7FFFFFFFu

// 2^31 is 1 modulo 2^31 - 1, so the high bits fold onto the low ones.
INLINE uint times(uint a, uint b) {
  const ulong product = (ulong)a * b;
  const uint folded = ((uint)product & MODULUS) + (uint)(product >> 31);
  return min(folded, folded - MODULUS);
}

INLINE uint leap(ulong steps) {
  uint power = 1;
  for (uint square = MULTIPLIER; steps; steps >>= 1, square = times(square, square))
    power = steps & 1 ? times(power, square) : power;
  return power;
}

GROUP_KERNEL generate(ENV_PARAMS ulong n, ulong span) {
  OPEN_ENV;
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  const uint next_lane = leap(GROUP), next_tile = leap(TILE);
  uint x[ITEMS_PER_THREAD];
  x[0] = times(state_load(e, 0), leap(start + ITEM + 1));
  UNROLL for (int k = 1; k < ITEMS_PER_THREAD; k++) x[k] = times(x[k - 1], next_lane);
  for (ulong i = start + ITEM; i < end; i += TILE) {
    UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) {
      if (i + k * GROUP < end)
        out_store(e, i + k * GROUP, x[k]);
      x[k] = times(x[k], next_tile);
    }
  }
}
