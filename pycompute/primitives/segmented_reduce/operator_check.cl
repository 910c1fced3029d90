// The check of `op`, on terms of one segment. With HAS_INIT, `init` is the first term of each. The offsets have not
// been checked yet.

#ifdef NOT_ASSOCIATIVE

typedef in_t term_t;

#include "associativity/check.cl"

// One sample in this many may search the offsets, which takes longer than all the rest.
#define SEARCHING 8

INLINE bool has_three_terms(const Env *e, ulong segment, ulong n) {
  const ulong from = offset_at(e, segment), to = offset_at(e, segment + 1);
  return from < to && to <= n && to - from + HAS_INIT >= 3;
}

// Samples are spread over the segments. Where theirs is too short, some take the one that holds a sampled element.
INLINE bool find_terms(const Env *e, uint sample, ulong terms_in_all, ulong segments, term_t terms[3]) {
  const ulong n = terms_in_all - HAS_INIT;
  ulong segment = segments <= SAMPLED_WINDOWS ? sample % (uint)segments : window_of(sample, segments + 2);
  if (!has_three_terms(e, segment, n)) {
    if (sample % SEARCHING && n > SAMPLED_WINDOWS)
      return false;
    const ulong place = window_of(sample, terms_in_all);
    segment = 0;
    for (ulong choices = segments; choices > 1; choices -= choices / 2)
      segment += offset_at(e, segment + choices / 2) <= place ? choices / 2 : 0;
    if (!has_three_terms(e, segment, n))
      return false;
  }
  const ulong from = offset_at(e, segment), count = offset_at(e, segment + 1) - from + HAS_INIT;
  const ulong first =
      count - 2 <= SAMPLED_WINDOWS ? sample / min(segments, 4ul) % (count - 2) : window_of(sample, count);
  _Pragma("unroll 1") for (uint k = 0; k < 3; k++)
    terms[k] = HAS_INIT && first + k == 0 ? init_load(e, 0) : in_load(e, from + first + k - HAS_INIT);
  return true;
}

#endif
