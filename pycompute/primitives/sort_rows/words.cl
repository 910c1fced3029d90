// A network sorts words. With BARE, an element is its own key, and its word is its radix. Otherwise a word is a
// radix above a position, which makes the sort stable. With IN_PLACE, `sorted_keys` is `keys`, and `sorted_values`
// is `values`. Without it, they get the first `count` elements of each row, and their positions.
// A BARE sort writes whole rows, and no positions.

#include "radix_sort/key.cl"

#if BARE

// The inverse of `radix_of`, but that both zeros give one, as do all NaNs.
INLINE keys_t element_of(radix_t radix) {
#if KEY_KIND == FLOAT_KEY
  const radix_t magnitude = radix < SIGN_BIT ? SIGN_BIT - radix : radix - SIGN_BIT;
  const radix_t bits = (REVERSE ? radix > SIGN_BIT : radix < SIGN_BIT) ? magnitude | SIGN_BIT : magnitude;
#if KEY_BITS == 64
  return as_double(bits);
#elif KEY_BITS == 32
  return as_float(bits);
#else
  return bits;
#endif
#elif KEY_KIND == TIME_KEY
  return (REVERSE ? ~radix : radix + 1) ^ SIGN_BIT;
#else
  return radix ^ (KEY_KIND == SIGNED_KEY ? SIGN_BIT : 0) ^ (REVERSE ? ALL_BITS : 0);
#endif
}

#endif
