// Stable radix sort of `keys`, and of `values` with them if HAS_VALUES.
//
// All cores split the input into buckets of the spare ranges, by the most significant bits that vary.
// A bucket fits a core's cache, and is sorted there on its way back.

#include "chunk/chunk.cl"
#include "radix_sort/key.cl"
#include "radix_sort/cpu_segment.cl"
#include "radix_sort/cpu_split.cl"
#include "radix_sort/shares.cl"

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

INLINE global Plan *plan_of(global uchar *plans, Share s, ulong span, uint bucket_bits) {
  const ulong row_bytes = sizeof(index_t) << bucket_bits;
  return (global Plan *)(plans + plan_offset(s, span, sizeof(Plan) + row_bytes, row_bytes));
}

#define OPEN_SHARE                                                                                                     \
  const Share s = own_share(table, slot_bits, n, span);                                                                \
  if (s.start == s.end)                                                                                                \
    return;                                                                                                            \
  global Plan *plan = plan_of(plans, s, span, bucket_bits);                                                            \
  const ulong start = s.start + s.number * span, end = min(start + span, s.end)

GROUP_KERNEL choose_split(ENV_PARAMS global uchar *plans, global const Segment *table, uint slot_bits, ulong n,
                          ulong span, uint bucket_bits) {
  OPEN_ENV;
  const Share s = slot_share(table, slot_bits, n, CHUNK);
  if (s.start == s.end)
    return;
  global Plan *plan = plan_of(plans, s, span, bucket_bits);
  plan->split = sampled_split(e, s.start, s.end - s.start, bucket_bits);
  plan->ticket = plan->disordered = 0;
}

// Input that is in order already, such as equal keys, needs none of the later kernels.
GROUP_KERNEL check_order(ENV_PARAMS global uchar *plans, global const Segment *table, uint slot_bits, ulong n,
                         ulong span, uint bucket_bits) {
  OPEN_ENV;
  OPEN_SHARE;
  if (!in_order(e, start - (s.number > 0), end))
    atomic_or(&plan->disordered, 1);
}

GROUP_KERNEL count_buckets(ENV_PARAMS global uchar *plans, global const Segment *table, uint slot_bits, ulong n,
                           ulong span, uint bucket_bits) {
  OPEN_ENV;
  OPEN_SHARE;
  if (!plan->disordered)
    return;
  const Split split = plan->split;
  index_t counts[MAX_BUCKETS];
  for (uint bucket = 0; bucket <= split.last_bucket; bucket++)
    counts[bucket] = 0;
  EACH_BUCKET(split, start, end, counts[bucket]++)
  for (uint bucket = 0; bucket <= split.last_bucket; bucket++)
    bucket_row(plan, s.number)[bucket] = counts[bucket];
}

GROUP_KERNEL fill_buckets(ENV_PARAMS global uchar *plans, global const Segment *table, uint slot_bits, ulong n,
                          ulong span, uint bucket_bits) {
  OPEN_ENV;
  OPEN_SHARE;
  if (!plan->disordered)
    return;
  const Split split = plan->split;
  const uint chunks = share_count(s, span);
  index_t places[MAX_BUCKETS], place = s.start;
  for (uint bucket = 0; bucket <= split.last_bucket; bucket++) {
    for (uint chunk = 0; chunk < chunks; chunk++) {
      if (chunk == s.number)
        places[bucket] = place;
      place += bucket_row(plan, chunk)[bucket];
    }
    if (s.number == 0)
      bucket_row(plan, chunks)[bucket] = place;
  }
  scatter_span(e, split, places, start, end);
}

// Cores take buckets as they become free, since sizes differ.
GROUP_KERNEL sort_buckets(ENV_PARAMS global uchar *plans, global const Segment *table, uint slot_bits, ulong n,
                          ulong span, uint bucket_bits, uint slots) {
  OPEN_ENV;
  for (uint slot = 0; slot < slots; slot++) {
    const Share s = slot_share(table, slot_bits, n, slot);
    global Plan *plan = plan_of(plans, s, span, bucket_bits);
    if (s.start == s.end || !plan->disordered)
      continue;
    global const index_t *ends = bucket_row(plan, share_count(s, span));
    for (uint bucket; (bucket = atomic_inc(&plan->ticket)) <= plan->split.last_bucket;)
      sort_segment(e, bucket ? ends[bucket - 1] : s.start, ends[bucket], true);
  }
}

GROUP_KERNEL sort_whole(ENV_PARAMS ulong n) {
  OPEN_ENV;
  sort_segment(e, 0, n, false);
}
