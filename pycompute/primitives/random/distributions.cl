// Turns a stream's words into values. Every value takes WORDS words, and a `words_t` holds those of a vector.
// `first` and `second` are the ranges of the distribution's parameters.

#if DRAW_UNIFORM || DRAW_NORMAL

#if WORDS == 1
typedef WIDE(float, VECTOR_WIDTH) reals_t;
typedef WIDE(uint, VECTOR_WIDTH) bits_t;
#define as_reals WIDE(as_float, VECTOR_WIDTH)
#define as_bits WIDE(as_uint, VECTOR_WIDTH)

INLINE reals_t unit_interval(bits_t bits) {
  return WIDE(convert_float, VECTOR_WIDTH)(WIDE(as_int, VECTOR_WIDTH)(bits >> 8)) * 0x1p-24f;
}
#else
typedef WIDE(double, VECTOR_WIDTH) reals_t;
typedef WIDE(ulong, VECTOR_WIDTH) bits_t;
#define as_reals WIDE(as_double, VECTOR_WIDTH)
#define as_bits WIDE(as_ulong, VECTOR_WIDTH)

// The bits become the fraction of a number in [1, 2): many CPUs cannot convert a vector of 64-bit integers.
INLINE reals_t unit_interval(bits_t bits) { return as_reals(bits >> 12 | as_ulong(1.0)) - 1.0; }
#endif

#if DRAW_NORMAL
#include "random/normal.cl"
#endif

typedef union {
  reals_t all;
  out_t each[VECTOR_WIDTH];
} Reals;

INLINE void draw_vector(words_t words, const first_t *first, const second_t *second, out_t *values) {
  Reals a, b, x;
  _Pragma("unroll") for (int k = 0; k < VECTOR_WIDTH; k++) a.each[k] = first[k], b.each[k] = second[k];
#if DRAW_NORMAL
  x.all = a.all + b.all * standard_normal(as_bits(words));
#else
  // Rounding can reach the upper bound, which is excluded.
  x.all = a.all + (b.all - a.all) * unit_interval(as_bits(words));
  x.all = x.all < b.all ? x.all : a.all;
#endif
  _Pragma("unroll") for (int k = 0; k < VECTOR_WIDTH; k++) values[k] = x.each[k];
}

#else

INLINE out_t draw_one(const uint *words, first_t first, second_t second) {
#if DRAW_RAW
  return words[0];
#elif DRAW_BERNOULLI
  return words[0] < first;
#else
  // The words are a binary fraction, and the whole part of its product with the number of choices is the
  // choice. Both bounds are included, so that number is `span + 1`.
  const ulong span = (ulong)second - (ulong)first;
#if WORDS == 2
  const ulong low = (ulong)words[0] * (uint)span + words[0], high = (ulong)words[1] * (uint)span + words[1];
  return (ulong)first + ((high + (low >> 32)) >> 32);
#else
  const ulong low = upsample(words[1], words[0]), high = upsample(words[3], words[2]), choices = span + 1;
  const ulong spill = mul_hi(low, choices);
  return (ulong)first + (choices ? mul_hi(high, choices) + (high * choices + spill < spill) : high);
#endif
#endif
}

INLINE void draw_vector(words_t words, const first_t *first, const second_t *second, out_t *values) {
  union {
    words_t all;
    uint each[VECTOR_WIDTH * WORDS];
  } u;
  u.all = words;
  _Pragma("unroll") for (int k = 0; k < VECTOR_WIDTH; k++)
    values[k] = draw_one(u.each + k * WORDS, first[k], second[k]);
}

#endif

INLINE bool all_wide(const Env *e) { return first_wide(e) && second_wide(e) && out_wide(e); }

// Writes the vector that starts at i, or as much of it as lies below n. A `whole` vector is full and aligned.
INLINE void write_vector(const Env *e, words_t words, ulong i, ulong n, bool whole) {
  first_t first[VECTOR_WIDTH];
  second_t second[VECTOR_WIDTH];
  out_t values[VECTOR_WIDTH];
  if (whole) {
    first_load_vector(e, i, first);
    second_load_vector(e, i, second);
  } else {
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) {
      first[k] = first_load(e, min(i + k, n - 1));
      second[k] = second_load(e, min(i + k, n - 1));
    }
  }
  draw_vector(words, first, second, values);
  if (whole)
    out_store_vector(e, i, values);
  else
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (i + k < n) out_store(e, i + k, values[k]);
}
