// Stable radix sort of `keys`, and of `values` with them if HAS_VALUES.
//
// All cores split the input into buckets of the spare ranges, by the most significant bits that vary.
// A bucket fits a core's cache, and is sorted there on its way back.

#include "chunk/chunk.cl"
#include "radix_sort/key.cl"
#include "radix_sort/cpu_segment.cl"
#include "radix_sort/cpu_split.cl"

#define MAX_BUCKETS 1024

// A row of counts per chunk follows it, then a row of the buckets' ends.
typedef struct {
  Split split;
  uint ticket, disordered, unused[2];
} Plan;

INLINE global index_t *bucket_row(global Plan *plan, uint row) {
  return (global index_t *)(plan + 1) + row * (plan->split.last_bucket + 1);
}

#include "radix_sort/cpu_scatter.cl"

GROUP_KERNEL choose_split(ENV_PARAMS global Plan *plan, ulong n, uint bucket_bits) {
  OPEN_ENV;
  plan->split = sampled_split(e, n, bucket_bits);
  plan->ticket = plan->disordered = 0;
}

// Input that is in order already, such as equal keys, needs none of the later kernels.
GROUP_KERNEL check_order(ENV_PARAMS global Plan *plan, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  if (!in_order(e, sub_sat(start, 1ul), end))
    atomic_or(&plan->disordered, 1);
}

GROUP_KERNEL count_buckets(ENV_PARAMS global Plan *plan, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  if (!plan->disordered)
    return;
  const Split split = plan->split;
  index_t counts[MAX_BUCKETS];
  for (uint bucket = 0; bucket <= split.last_bucket; bucket++)
    counts[bucket] = 0;
  EACH_BUCKET(split, start, end, counts[bucket]++)
  for (uint bucket = 0; bucket <= split.last_bucket; bucket++)
    bucket_row(plan, CHUNK)[bucket] = counts[bucket];
}

GROUP_KERNEL fill_buckets(ENV_PARAMS global Plan *plan, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  if (!plan->disordered)
    return;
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
  if (!plan->disordered)
    return;
  global const index_t *ends = bucket_row(plan, chunks);
  for (uint bucket; (bucket = atomic_inc(&plan->ticket)) <= plan->split.last_bucket;)
    sort_segment(e, bucket ? ends[bucket - 1] : 0, ends[bucket], true);
}

GROUP_KERNEL sort_whole(ENV_PARAMS ulong n) {
  OPEN_ENV;
  sort_segment(e, 0, n, false);
}
