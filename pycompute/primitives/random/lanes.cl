// Vector types of a width that the including file chooses.

// PoCL would print a warning for each vector that is wider than the processor's.
#if HOST_COMPILER
#pragma clang diagnostic ignored "-Wpsabi"
#endif

#define PASTE(a, b) a##b
#define WIDE(name, width) PASTE(name, width)

#if LANES == 1
typedef uint lanes_t;
#else
typedef WIDE(uint, LANES) lanes_t;
#endif

#if LANES == 16
// CPUs multiply only every other word to 64 bits, and some drivers' mul_hi takes one word at a time.
INLINE lanes_t high_product(lanes_t x, uint factor) {
  const ulong8 pairs = as_ulong8(x);
  const ulong8 even = (pairs & 0xFFFFFFFFul) * factor, odd = (pairs >> 32) * factor;
  return as_uint16(even >> 32 | (odd & 0xFFFFFFFF00000000ul));
}
#elif LANES == 1
// One wide multiplication then gives the low half too.
INLINE lanes_t high_product(lanes_t x, uint factor) { return (ulong)x * factor >> 32; }
#else
INLINE lanes_t high_product(lanes_t x, uint factor) { return mul_hi(x, (lanes_t)factor); }
#endif
