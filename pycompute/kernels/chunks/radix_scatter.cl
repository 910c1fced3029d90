// Moves a span of records to their buckets in the spare ranges. `places` is where each bucket's next goes.

#if HOST_COMPILER && COMBINES_WRITES

// With a write in flight for every bucket, each would first fetch its cache line. So a bucket's records
// gather in a line of its own, which is stored whole and past the cache.
#define LINE 16

typedef struct {
  keys_t keys[LINE];
#if HAS_VALUES
  values_t values[LINE];
#endif
} __attribute__((aligned(64))) Line;

// Small elements fill only part of a cache line, which must not be streamed. They ask for their next instead.
INLINE void stream_words(global void *to, const void *from, uint nbytes) {
  UNROLL for (uint k = 0; k < nbytes / 16; k++) {
    if (nbytes < 64)
      ((global uint4 *)to)[k] = ((const uint4 *)from)[k];
    else
      __builtin_nontemporal_store(((const uint4 *)from)[k], (global uint4 *)to + k);
  }
  if (nbytes < 64)
    PREFETCH((global uchar *)to + 64, true);
}

// For the ends of a chunk's share of a bucket, whose lines other cores write too.
INLINE void store_part(const Env *e, const Line *line, ulong start, ulong end) {
  for (ulong place = start; place < end; place++) {
    spare_keys_store(e, place, line->keys[place % LINE]);
#if HAS_VALUES
    spare_values_store(e, place, line->values[place % LINE]);
#endif
  }
}

INLINE void gather_record(const Env *e, Line *line, const index_t *first, ulong place, ulong i) {
  line->keys[place % LINE] = keys_load(e, i);
#if HAS_VALUES
  line->values[place % LINE] = values_load(e, i);
#endif
  if (place % LINE != LINE - 1)
    return;
  const ulong start = place - (LINE - 1);
  if (start < *first) {
    store_part(e, line, *first, place + 1);
    return;
  }
  stream_words(spare_keys_address(e, start), line->keys, sizeof line->keys);
#if HAS_VALUES
  stream_words(spare_values_address(e, start), line->values, sizeof line->values);
#endif
}

INLINE void scatter_span(const Env *e, Split split, index_t *places, ulong start, ulong end) {
  Line lines[MAX_BUCKETS];
  index_t firsts[MAX_BUCKETS];
  for (uint bucket = 0; bucket <= split.last_bucket; bucket++)
    firsts[bucket] = places[bucket];
  EACH_BUCKET(split, start, end, gather_record(e, lines + bucket, firsts + bucket, places[bucket]++, i))
  for (uint bucket = 0; bucket <= split.last_bucket; bucket++)
    store_part(e, lines + bucket, max(firsts[bucket], places[bucket] / LINE * LINE), places[bucket]);
  __sync_synchronize();
}

#else

// Writing to many places at once defeats the hardware's prefetcher, so each write asks for its next line.
INLINE void scatter_record(const Env *e, ulong place, ulong i) {
  store_record(e, true, place, load_record(e, false, i));
  PREFETCH((global uchar *)spare_keys_address(e, place) + 64, true);
#if HAS_VALUES
  PREFETCH((global uchar *)spare_values_address(e, place) + 64, true);
#endif
}

INLINE void scatter_span(const Env *e, Split split, index_t *places, ulong start, ulong end) {
  EACH_BUCKET(split, start, end, scatter_record(e, places[bucket]++, i))
}

#endif
