// Maps keys to buckets, in a way that a sample suggests will fill them evenly. Any split gives the right
// order: keys beyond the sample's go to the first and last buckets.

#define SAMPLES 512
// Outliers to pass over at each end of the sample, so that a few of them cannot crowd the rest into a bucket.
#define OUTLIERS 2

typedef struct {
  ulong low;
  // The sample's widest gap is closed, such as that between negative and positive floats.
  ulong gap_start, gap;
  // A common key gets a bucket of its own, which needs no sorting. Else one core would be left with it.
  ulong common;
  uint has_common;
  // Buckets are 1 << shift wide. For a heavy tail they widen instead, with 1 << shift to each power of two.
  uint shift, widening, last_bucket;
} Split;

INLINE radix_t distance_of(Split split, radix_t radix) {
  const radix_t low = split.low, gap_start = split.gap_start, gap = split.gap;
  const radix_t beyond = radix < gap_start ? 0 : radix - gap_start;
  const radix_t closed = radix - (beyond < gap ? beyond : gap);
  return closed < low ? 0 : closed - low;
}

INLINE radix_t widening_bucket(radix_t distance, uint shift) {
  const uint dropped = 8 * sizeof(radix_t) - 1 - clz(distance >> shift | 1);
  return (dropped << shift) + (distance >> dropped);
}

INLINE uint bucket_of(Split split, radix_t radix) {
  const radix_t distance = distance_of(split, radix);
  const radix_t bucket = split.widening ? widening_bucket(distance, split.shift) : distance >> split.shift;
  const radix_t common = split.common, last = split.last_bucket - 2 * split.has_common;
  return (bucket < last ? bucket : last) + (split.has_common ? (radix >= common) + (radix > common) : 0);
}

#define SPLIT_BATCH 128

INLINE void find_buckets_as(bool widening, bool plain, const Env *e, Split split, ulong first, ulong count,
                            uint *buckets) {
  split.widening = widening;
  if (plain)
    split.gap = split.has_common = 0;
  _Pragma("unroll 1") for (ulong k = 0; k < count; k++)
    buckets[k] = bucket_of(split, radix_at(e, false, first + k));
}

// A loop for each kind of split, since the even ones vectorise.
INLINE void find_buckets(const Env *e, Split split, ulong first, ulong count, uint *buckets) {
  const bool plain = !split.gap && !split.has_common;
  if (split.widening)
    find_buckets_as(true, false, e, split, first, count, buckets);
  else
    SPECIALISED(plain, find_buckets_as(false, plain, e, split, first, count, buckets))
}

// Runs `statement` with `i` and its `bucket` over a span.
#define EACH_BUCKET(split, start, end, statement)                                                                      \
  for (ulong first = start; first < end; first += SPLIT_BATCH) {                                                       \
    const ulong count = span_length(first, SPLIT_BATCH, end);                                                          \
    uint buckets[SPLIT_BATCH];                                                                                         \
    find_buckets(e, split, first, count, buckets);                                                                     \
    _Pragma("unroll 8") for (ulong k = 0; k < count; k++) {                                                            \
      const ulong i = first + k, bucket = buckets[k];                                                                  \
      statement;                                                                                                       \
    }                                                                                                                  \
  }

// Each key's place is the number of lesser ones, which takes no branch. Equal keys then fill the holes.
INLINE void sorted_sample(const Env *e, ulong start, ulong n, radix_t *sorted, uint count) {
  radix_t sample[SAMPLES];
  for (ulong k = 0; k < count; k++) {
    sample[k] = radix_at(e, false, start + sample_place(k, n));
    sorted[k] = 0;
  }
  for (ulong k = 0; k < count; k++) {
    uint lesser = 0;
    for (ulong other = 0; other < count; other++)
      lesser += sample[other] < sample[k];
    sorted[lesser] = sample[k];
  }
  for (ulong k = 1; k < count; k++)
    sorted[k] = max(sorted[k], sorted[k - 1]);
}

// About the most sampled keys in one bucket, among buckets whose keys differ and so need more sorting.
INLINE uint crowding(Split split, const radix_t *sorted, uint count) {
  uint most = 0, crowd = 0;
  _Pragma("unroll 1") for (uint k = 1; k < count; k++) {
    crowd = bucket_of(split, sorted[k]) == bucket_of(split, sorted[k - 1]) ? crowd + 1 : 0;
    if (sorted[k] != sorted[k - 1])
      most = max(most, crowd);
  }
  return most;
}

INLINE Split sampled_split(const Env *e, ulong start, ulong n, uint bucket_bits) {
  const uint count = clamp(n / SAMPLES, (ulong)SAMPLES / 4, (ulong)SAMPLES);
  radix_t sorted[SAMPLES];
  sorted_sample(e, start, n, sorted, count);
  const uint last = count - 1 - OUTLIERS;
  Split even = {.low = sorted[OUTLIERS], .last_bucket = (1u << bucket_bits) - 1};
  for (uint k = 0, longest = count / 16; k + longest < count; k++) {
    for (; k + longest < count && sorted[k] == sorted[k + longest]; longest++) {
      even.common = sorted[k];
      even.has_common = true;
    }
  }
  Split widening = even;

  for (uint k = OUTLIERS; k < last; k++) {
    if (sorted[k + 1] - sorted[k] > even.gap) {
      even.gap_start = sorted[k];
      even.gap = sorted[k + 1] - sorted[k];
    }
  }
  // A gap that leaves most of the span filled gains nothing. Some of a wide one stays, to keep its edges apart.
  const radix_t whole = sorted[last] - even.low, edge = (whole - even.gap) / 64 + 1;
  even.gap = even.gap > whole / 2 ? sub_sat(even.gap, 2 * (ulong)edge) : 0;
  even.gap_start += edge;
  const radix_t width = whole - even.gap;
  even.shift = sub_sat(bit_length(width), bucket_bits);
  // Spread the buckets that the sample leaves over on both sides of it.
  even.low = sub_sat(even.low, (even.last_bucket - (ulong)(width >> even.shift)) / 2 << even.shift);

  widening.widening = true;
  while (widening.shift + 1 < bucket_bits && widening_bucket(whole, widening.shift + 1) < widening.last_bucket)
    widening.shift++;
  // Even buckets are quicker to find.
  return 4 * crowding(widening, sorted, count) + count / 32 < crowding(even, sorted, count) ? widening : even;
}
