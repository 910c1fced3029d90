// With STREAMS, stores are non-temporal: they pass the cache by. Only whole vectors at aligned addresses can be.

// Whether `out` can be stored in vectors from `*first`, which may have to move on by up to VECTOR_WIDTH places.
INLINE bool find_first_vector(const Env *e, ulong *first, ulong end) {
#if STREAMS && OUT_ADDRESSABLE
  if (!out_wide(e)) {
    const ulong stop = min(*first + VECTOR_WIDTH, end);
    while (*first < stop && (size_t)out_address(e, *first) % 16)
      ++*first;
    return (size_t)out_address(e, *first) % 16 == 0;
  }
#endif
  return out_wide(e);
}
