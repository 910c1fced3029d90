// Moves a span of records to their buckets in the spare ranges. `places` is where each bucket's next goes.

#if HOST_COMPILER && COMBINES_WRITES

// With a write in flight for every bucket, each would first fetch its cache line. So a bucket's records
// gather in a line of its own, which is stored whole and past the cache (software write-combining).
#define SHORTEST_LINE 16
// A streamed store must fill a cache line, so small elements have longer lines.
#define LINE(size) ((size) < 4 ? 64 / (size) : SHORTEST_LINE)

typedef struct {
  keys_t keys[LINE(sizeof(keys_t))];
#if HAS_VALUES
  values_t values[LINE(sizeof(values_t))];
#endif
} __attribute__((aligned(64))) Line;

// Inlined into the unrolled loop, this would be a quarter of the kernel's build.
OUT_OF_LINE void copy_bytes(global uchar *to, const uchar *from, ulong count) {
  for (ulong k = 0; k < count; k++)
    to[k] = from[k];
}

// For the ends of a chunk's share of a bucket, whose lines other cores write too. A part lies within one line.
INLINE void store_part(global void *range, const void *line, ulong size, ulong start, ulong end) {
  const uchar *from = (const uchar *)line + start % LINE(size) * size;
  copy_bytes((global uchar *)range + start * size, from, (end - start) * size);
}

INLINE void store_if_full(global void *range, const void *line, ulong size, ulong first, ulong end) {
  if (end % LINE(size))
    return;
  const ulong start = end - LINE(size);
  if (__builtin_expect(start < first, false)) {
    store_part(range, line, size, first, end);
    return;
  }
  global uint4 *to = (global uint4 *)((global uchar *)range + start * size);
  UNROLL for (uint k = 0; k < LINE(size) * size / 16; k++)
    __builtin_nontemporal_store(((const uint4 *)line)[k], to + k);
}

INLINE void store_rest(global void *range, const void *line, ulong size, ulong first, ulong end) {
  store_part(range, line, size, max(first, end - end % LINE(size)), end);
}

INLINE void gather_record(const Env *e, Line *line, const index_t *first, ulong place, ulong i) {
  line->keys[place % LINE(sizeof(keys_t))] = keys_load(e, i);
#if HAS_VALUES
  line->values[place % LINE(sizeof(values_t))] = values_load(e, i);
#endif
  if (place % SHORTEST_LINE != SHORTEST_LINE - 1)
    return;
  store_if_full(spare_keys_address(e, 0), line->keys, sizeof(keys_t), *first, place + 1);
#if HAS_VALUES
  store_if_full(spare_values_address(e, 0), line->values, sizeof(values_t), *first, place + 1);
#endif
}

INLINE void scatter_span(const Env *e, Split split, index_t *places, ulong start, ulong end) {
  Line lines[MAX_BUCKETS];
  index_t firsts[MAX_BUCKETS];
  for (uint bucket = 0; bucket <= split.last_bucket; bucket++)
    firsts[bucket] = places[bucket];
  EACH_BUCKET(split, start, end, gather_record(e, lines + bucket, firsts + bucket, places[bucket]++, i))
  for (uint bucket = 0; bucket <= split.last_bucket; bucket++) {
    store_rest(spare_keys_address(e, 0), lines[bucket].keys, sizeof(keys_t), firsts[bucket], places[bucket]);
#if HAS_VALUES
    store_rest(spare_values_address(e, 0), lines[bucket].values, sizeof(values_t), firsts[bucket], places[bucket]);
#endif
  }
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
