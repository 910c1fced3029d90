// A core tests a block with no branch, which vectorises, and walks only a block that holds a hit.

#include "find/common.cl"

#define BLOCK 1024

INLINE bool has_wanted(const Env *e, Search s, ulong first, uint count) {
  uint hits = 0;
  for (ulong i = first; i < first + count; i++)
    hits += in_load(e, i) != 0;
  return hits != (s.wanted ? 0 : count);
}

INLINE uint search_span(const Env *e, Search s, ulong start, ulong end) {
  const uint length = end - start;
  for (uint done = 0; done < length; done += BLOCK) {
    const uint count = span_length(done, BLOCK, length);
    if (!has_wanted(e, s, s.backward ? end - done - count : start + done, count))
      continue;
    for (uint offset = done; offset < done + count; offset++) {
      const ulong i = s.backward ? end - 1 - offset : start + offset;
      if (is_wanted(s, in_load(e, i)) && has_pattern_at(e, s, i))
        return offset;
    }
  }
  return NO_OFFSET;
}
