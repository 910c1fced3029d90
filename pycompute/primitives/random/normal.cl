// Standard normal values by inverting the distribution function, so that each depends on its own words alone.
//
// As in Giles, "Approximating the erfinv function" (2011), sqrt(2) erfinv(x) / x is smooth in
// w = -log(1 - x * x), and far out in sqrt(w). BODY and TAIL are its Chebyshev interpolants, highest power
// first, in w - 3.125 below TAIL_START and in sqrt(w) - TAIL_MIDDLE from there on.

#define TAIL_START 6.25f

#if WORDS == 1

#define TAIL_MIDDLE 3.625f
constant float BODY[] = {-6.524335947e-09f, -1.206033839e-08f, 6.021288682e-07f,  -2.159689636e-06f,
                         -1.964003777e-05f, 2.648489670e-04f,  -1.047504997e-03f, -8.533818605e-03f,
                         3.396349575e-01f,  2.338620889e+00f};
constant float TAIL[] = {3.623013082e-06f,  5.829370908e-05f, -2.435292171e-04f, 4.212905465e-04f,
                         -5.844516755e-04f, 1.047223359e-03f, -2.275567167e-03f, 3.671678742e-03f,
                         1.425667476e+00f,  4.895235442e+00f};

#define FRACTION_BITS 23
#define LOG_OF_2 M_LN2_F
constant float ARTANH[] = {1.0f / 7, 1.0f / 5, 1.0f / 3, 1.0f};

// The middle of one of 2^31 equal parts of (0, 1). It may round up to 1, but never down to 0.
INLINE reals_t inside_unit(bits_t bits) {
  return WIDE(convert_float, VECTOR_WIDTH)(WIDE(as_int, VECTOR_WIDTH)(bits & 0x7FFFFFFFu)) * 0x1p-31f + 0x1p-32f;
}

#else

#define TAIL_MIDDLE 4.25
constant double BODY[] = {
    4.583048198098026e-21,   -1.5747038487797289e-21, -4.949188055590375e-19, 1.626377065902945e-18,
    2.2025414916964945e-17,  -1.8408716141787847e-16, -5.69675689717853e-17,  9.328729249848027e-15,
    -5.6586046712459645e-14, -1.148115059715793e-13,  3.720065404608353e-12,  -1.8352087508984784e-11,
    -7.65695838611443e-11,   1.4866469703719082e-09,  -5.816180709117321e-09, -4.111172885960201e-08,
    5.988894869140176e-07,   -1.931065040514895e-06,  -1.9632852864329775e-05, 0.0002640820495474566,
    -0.001047511569485382,   -0.008532899177268757,   0.3396349587011389,     2.338620710026593};
constant double TAIL[] = {
    1.3106369380885022e-15,  -1.4121209390550491e-15, -3.5151472722017364e-14, 7.938775946791116e-14,
    2.0875845808525468e-13,  -7.402625150473891e-13,  8.118668663727161e-13,   -4.1227835764773934e-12,
    9.426470014913896e-12,   4.194900205024408e-11,   -2.7998804301861644e-10, 6.690732149535622e-10,
    -2.3847571964940503e-10, -4.363476884169636e-09,  1.8964143103187042e-08,  -4.2596197262757025e-08,
    3.6257606899924404e-08,  1.3190654289433158e-07,  -7.287115454211642e-07,  2.1074403963876505e-06,
    -4.541211814532614e-06,  8.212712398961108e-06,   -1.4421678306829245e-05, 3.108459640497562e-05,
    -9.110328489298279e-05,  0.0003000631854333134,   -0.0008596919781427463,  0.001007980677919876,
    1.4283249772636608,      5.787277866012329};

#define FRACTION_BITS 52
#define LOG_OF_2 M_LN2
constant double ARTANH[] = {1.0 / 19, 1.0 / 17, 1.0 / 15, 1.0 / 13, 1.0 / 11,
                            1.0 / 9,  1.0 / 7,  1.0 / 5,  1.0 / 3,  1.0};

// The middle of one of 2^52 equal parts of (0, 1).
INLINE reals_t inside_unit(bits_t bits) { return unit_interval(bits << 1) + 0x1p-53; }

#endif

// Horner's rule on the odd and the even powers apart, which halves the chain of dependent operations.
INLINE reals_t polynomial(constant out_t *table, int terms, reals_t x) {
  const reals_t square = x * x;
  reals_t odd = table[0], even = table[1];
  _Pragma("unroll") for (int k = 2; k < terms; k += 2) {
    odd = fma(odd, square, (reals_t)table[k]);
    even = fma(even, square, (reals_t)table[k + 1]);
  }
  return fma(odd, x, even);
}

#define EVALUATE(table, x) polynomial(table, sizeof table / sizeof(out_t), x)

#if HOST_COMPILER
// -log(y) for y in (0, 1], without the call and the special cases of a CPU driver's own.
// y = m / 2^halvings with m near 1, and log(m) = 2 artanh((m - 1) / (m + 1)).
INLINE reals_t minus_log(reals_t y) {
  const reals_t whole = (out_t)(1UL << FRACTION_BITS);
  const bits_t halvings = (as_bits((reals_t)M_SQRT2_F) - as_bits(y)) >> FRACTION_BITS;
  const reals_t m = as_reals(as_bits(y) + (halvings << FRACTION_BITS)), s = (m - 1.0f) / (m + 1.0f);
  return (as_reals(as_bits(whole) | halvings) - whole) * LOG_OF_2 - (s + s) * EVALUATE(ARTANH, s * s);
}
#else
INLINE reals_t minus_log(reals_t y) { return -log(y); }
#endif

// The top bit is the sign. 1 - x is made from the bits too, since a subtraction would lose the tails.
INLINE reals_t standard_normal(bits_t bits) {
  const reals_t x = inside_unit(bits), rest = inside_unit(~bits);
  const reals_t w = minus_log(rest * (x + 1.0f));
  reals_t ratio = EVALUATE(BODY, w - 3.125f);
  if (any(w >= TAIL_START)) {
    const reals_t far = EVALUATE(TAIL, sqrt(w) - TAIL_MIDDLE);
    ratio = w >= TAIL_START ? far : ratio;
  }
  const bits_t sign = bits >> (32 * WORDS - 1) << (32 * WORDS - 1);
  return as_reals(as_bits(ratio * x) | sign);
}
