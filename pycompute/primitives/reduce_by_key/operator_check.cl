// The check of `op`, on values whose keys are the same.

#ifdef NOT_ASSOCIATIVE

typedef values_t term_t;

#include "associativity/check.cl"

INLINE bool find_terms(const Env *e, uint sample, ulong n, ulong unused, term_t terms[3]) {
  const ulong first = window_of(sample, n);
  const keys_t middle = keys_load(e, first + 1);
  if (!same(e, keys_load(e, first), middle) || !same(e, middle, keys_load(e, first + 2)))
    return false;
  _Pragma("unroll 1") for (uint k = 0; k < 3; k++) terms[k] = values_load(e, first + k);
  return true;
}

#endif
