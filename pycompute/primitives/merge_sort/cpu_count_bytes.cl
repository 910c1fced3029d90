// One core's sort of a segment of 1-byte integers that carry nothing: each value is counted, then written.

// A shorter segment does not repay the table.
#define FEWEST_COUNTED 512
// Equal neighbours go to different tables, and do not wait for each other's stores.
#define TABLES 4
#define FILLED 32

INLINE void sort_by_counts(const Env *e, ulong start, ulong end) {
  index_t counts[TABLES][256];
  for (int table = 0; table < TABLES; table++)
    CLEAR_TABLE(counts[table], 256);
  ulong i = start;
  for (; i + TABLES <= end; i += TABLES)
    UNROLL for (int k = 0; k < TABLES; k++) counts[k][(uchar)keys_load(e, i + k)]++;
  for (; i < end; i++)
    counts[0][(uchar)keys_load(e, i)]++;

  // An integer's radix is its bits with some flipped.
  const uchar flipped = radix_of(e, 0);
  for (uint radix = 0; start < end; radix++) {
    const uchar value = radix ^ flipped;
    i = start;
    UNROLL for (int k = 0; k < TABLES; k++) start += counts[k][value];
    // Whole vectors, so that a count is seldom a branch. The next values overwrite what is too much.
    if (CONTIGUOUS && start + FILLED <= end) {
      do
        UNROLL for (int k = 0; k < FILLED; k++) keys_store(e, i + k, value);
      while ((i += FILLED) < start);
    }
    _Pragma("unroll 1") for (; i < start; i++) keys_store(e, i, value);
  }
}
