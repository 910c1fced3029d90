// The arithmetic of a matrix product. `a`, `b` and `out` hold elements of one NUMBER_KIND, which is computed as
// SCALAR. Integers are unsigned here, so that they wrap, and a complex number is a vector of two.

#define BOOLEAN 0
#define INTEGER 1
#define REAL 2
#define COMPLEX 3

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)

typedef SCALAR scalar_t;
#if NUMBER_KIND == COMPLEX
typedef JOIN(SCALAR, 2) number_t;
#else
typedef SCALAR number_t;
#endif

typedef union {
  a_t element;
  number_t number;
} Pun;

INLINE number_t as_number(a_t element) { return (Pun){.element = element}.number; }
INLINE a_t as_element(number_t number) { return (Pun){.number = number}.element; }

INLINE number_t multiply_add(number_t x, number_t y, number_t sum) {
#if NUMBER_KIND == BOOLEAN
  return sum | (x & y);
#elif NUMBER_KIND == INTEGER
  // C would multiply two ushorts as ints, which can overflow.
  return sum + (x + 0u) * y;
#elif NUMBER_KIND == REAL
  return fma(x, y, sum);
#else
  return fma((number_t)(-x.y, x.y), y.yx, fma(x.xx, y, sum));
#endif
}

#if DIRECT

// One element of a product, for matrices too small to share any loads.
INLINE number_t dot_product(const Env *e, ulong a_first, ulong b_first, ulong row, ulong column, ulong m, ulong k,
                            ulong n) {
  const ulong a_pitch = A_TRANSPOSED ? m : 1, b_pitch = B_TRANSPOSED ? 1 : n;
  a_first += A_TRANSPOSED ? row : row * k;
  b_first += B_TRANSPOSED ? column * k : column;
  number_t sum = 0;
  for (uint term = 0; term < (uint)k; term++)
    sum = multiply_add(as_number(a_load(e, a_first + term * a_pitch)), as_number(b_load(e, b_first + term * b_pitch)),
                       sum);
  return sum;
}

#endif
