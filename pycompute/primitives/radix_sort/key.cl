// Maps an element of `keys` to an unsigned integer in the order of the sort. The element itself is never
// changed. `sort_key` gives a value of KEY_BITS bits, whose KEY_KIND is one of these:

#define UNSIGNED_KEY 0
#define SIGNED_KEY 1
#define FLOAT_KEY 2
#define TIME_KEY 3

#if KEY_BITS == 64
typedef ulong radix_t;
#else
typedef uint radix_t;
#endif

#define SIGN_BIT ((radix_t)1 << (KEY_BITS - 1))
#define ALL_BITS (SIGN_BIT | (SIGN_BIT - 1))

INLINE radix_t radix_of(const Env *e, keys_t element) {
#if KEY_KIND == FLOAT_KEY
#if KEY_BITS == 64
  const radix_t bits = as_ulong(sort_key(e, element)), infinity = 0x7FF0000000000000;
#elif KEY_BITS == 32
  const radix_t bits = as_uint(sort_key(e, element)), infinity = 0x7F800000;
#else
  const radix_t bits = sort_key(e, element), infinity = 0x7C00;
#endif
  // Counting outwards from the middle makes the two zeros equal. NaN is last in both directions.
  const radix_t magnitude = bits & (SIGN_BIT - 1);
  const radix_t ordered = (bits >= SIGN_BIT) != REVERSE ? SIGN_BIT - magnitude : SIGN_BIT + magnitude;
  return magnitude > infinity ? ALL_BITS : ordered;
#elif KEY_KIND == TIME_KEY
  // NaT is the least integer, which wraps round to the top.
  const radix_t ordered = (radix_t)sort_key(e, element) ^ SIGN_BIT;
  return REVERSE ? ~ordered : ordered - 1;
#else
  const radix_t flip = (KEY_KIND == SIGNED_KEY ? SIGN_BIT : 0) ^ (REVERSE ? ALL_BITS : 0);
  return ((radix_t)sort_key(e, element) & ALL_BITS) ^ flip;
#endif
}
