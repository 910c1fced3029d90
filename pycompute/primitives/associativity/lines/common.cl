// The check of `op` for folds along the lines of (outer, n, inner). `lines` is outer * inner at every position.

typedef in_t term_t;

#include "associativity/check.cl"

INLINE bool find_terms(const Env *e, uint sample, ulong n, ulong inner, term_t terms[3]) {
  const ulong line = mul_hi(sample * 0xC13FA9A902A6328F, (ulong)lines_load(e, 0));
  const ulong first = window_of(n - 2 < SAMPLED_WINDOWS ? sample % (n - 2) : sample, n);
  const ulong start = line / inner * (n - HAS_INIT) * inner + line % inner;
  _Pragma("unroll 1") for (uint k = 0; k < 3; k++)
    terms[k] = HAS_INIT && first + k == 0 ? init_load(e, 0) : in_load(e, start + (first + k - HAS_INIT) * inner);
  return true;
}
