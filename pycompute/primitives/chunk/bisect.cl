// The value of a rank among a few radixes. It settles a bit at a time, in loops that vectorise.

INLINE uint count_below(global const radix_t *radixes, uint count, radix_t limit) {
  uint below = 0;
  for (ulong k = 0; k < count; k++)
    below += radixes[k] < limit;
  return below;
}

INLINE radix_t radix_of_rank(global const radix_t *radixes, uint count, uint rank) {
  radix_t found = 0;
  for (radix_t bit = SIGN_BIT; bit; bit >>= 1)
    if (count_below(radixes, count, found | bit) <= rank)
      found |= bit;
  return found;
}
