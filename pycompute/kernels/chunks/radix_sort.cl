// Stable radix sort of `keys`, and of `values` with them if HAS_VALUES.
//
// All cores split the input into buckets of the spare ranges, by the most significant bits that vary.
// A bucket fits a core's cache, and is sorted there on its way back.

#include "chunks/chunk.cl"
#include "radix_key.cl"
#include "chunks/radix_segment.cl"

#define MAX_BUCKETS 1024
#define SAMPLES 512
// Outliers to pass over at each end of the sample, so that a few of them cannot crowd the rest into a bucket.
#define OUTLIERS 2

typedef struct {
  ulong low;
  uint shift, last_bucket;
} Split;

// A row of counts per chunk follows it, then a row of the buckets' ends.
typedef struct {
  Split split;
  uint ticket, unused[11];
} Plan;

INLINE global index_t *bucket_row(global Plan *plan, uint row) {
  return (global index_t *)(plan + 1) + row * (plan->split.last_bucket + 1);
}

// Any split gives the right order: keys beyond the sample's go to the first and last buckets.
INLINE uint bucket_of(const Env *e, Split split, keys_t key) {
  const radix_t radix = radix_of(e, key), low = split.low;
  const radix_t bucket = (radix < low ? 0 : radix - low) >> split.shift;
  return bucket < split.last_bucket ? bucket : split.last_bucket;
}

#include "chunks/radix_scatter.cl"

INLINE void keep_least(radix_t least[OUTLIERS + 1], radix_t radix) {
  for (int k = 0; k <= OUTLIERS; k++) {
    const radix_t other = least[k];
    least[k] = min(other, radix);
    radix = max(other, radix);
  }
}

GROUP_KERNEL choose_split(ENV_PARAMS global Plan *plan, ulong n, uint bucket_bits) {
  OPEN_ENV;
  radix_t least[OUTLIERS + 1], greatest_inverted[OUTLIERS + 1];
  for (int k = 0; k <= OUTLIERS; k++)
    least[k] = greatest_inverted[k] = ~(radix_t)0;
  for (ulong k = 0; k < SAMPLES; k++) {
    const radix_t radix = radix_of(e, keys_load(e, sample_place(k, n)));
    keep_least(least, radix);
    keep_least(greatest_inverted, ~radix);
  }
  const radix_t low = least[OUTLIERS], width = ~greatest_inverted[OUTLIERS] - low;
  const uint shift = sub_sat(bit_length(width), bucket_bits), last_bucket = (1u << bucket_bits) - 1;
  // Spread the buckets that the sample leaves over on both sides of it.
  const radix_t margin = (last_bucket - (width >> shift)) / 2 << shift;
  const Split split = {sub_sat(low, margin), shift, last_bucket};
  plan->split = split;
  plan->ticket = 0;
}

GROUP_KERNEL count_buckets(ENV_PARAMS global Plan *plan, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  const Split split = plan->split;
  index_t counts[MAX_BUCKETS];
  for (uint bucket = 0; bucket <= split.last_bucket; bucket++)
    counts[bucket] = 0;
  EACH_BATCH(start, end, bucket_of(e, split, keys_load(e, i)), counts[digit]++)
  for (uint bucket = 0; bucket <= split.last_bucket; bucket++)
    bucket_row(plan, CHUNK)[bucket] = counts[bucket];
}

GROUP_KERNEL fill_buckets(ENV_PARAMS global Plan *plan, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  const Split split = plan->split;
  const uint chunks = get_global_size(0);
  index_t places[MAX_BUCKETS], place = 0;
  for (uint bucket = 0; bucket <= split.last_bucket; bucket++) {
    for (uint chunk = 0; chunk < chunks; chunk++) {
      if (chunk == CHUNK)
        places[bucket] = place;
      place += bucket_row(plan, chunk)[bucket];
    }
    if (CHUNK == 0)
      bucket_row(plan, chunks)[bucket] = place;
  }
  scatter_span(e, split, places, start, end);
}

// Cores take buckets as they become free, since sizes differ.
GROUP_KERNEL sort_buckets(ENV_PARAMS global Plan *plan, uint chunks) {
  OPEN_ENV;
  global const index_t *ends = bucket_row(plan, chunks);
  for (uint bucket; (bucket = atomic_inc(&plan->ticket)) <= plan->split.last_bucket;)
    sort_segment(e, bucket ? ends[bucket - 1] : 0, ends[bucket], true);
}

GROUP_KERNEL sort_whole(ENV_PARAMS ulong n) {
  OPEN_ENV;
  sort_segment(e, 0, n, false);
}
