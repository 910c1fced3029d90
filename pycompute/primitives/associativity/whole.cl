// The check of `op` for one fold over all of `in`. With HAS_INIT, `init` is its first term.

#ifdef NOT_ASSOCIATIVE

typedef in_t term_t;

#include "associativity/check.cl"

INLINE bool find_terms(const Env *e, uint sample, ulong n, ulong unused, term_t terms[3]) {
  const ulong first = window_of(sample, n);
  _Pragma("unroll 1") for (uint k = 0; k < 3; k++)
    terms[k] = HAS_INIT && first + k == 0 ? init_load(e, 0) : in_load(e, first + k - HAS_INIT);
  return true;
}

#endif
