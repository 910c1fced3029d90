// Counts the positions of a span at which the including file's `counted(e, i)` holds.

#define COUNT_STREAMS 4
#define COUNT_BLOCK (1 << 24)
// Not a power of two, so that the streams fall in different cache sets.
#define COUNT_STEP 1040

// Several streams at once draw more of the memory's bandwidth. Narrow counters fill more vector lanes.
INLINE ulong count_span(const Env *e, ulong start, ulong end) {
  const ulong apart = (end - start) / (COUNT_STREAMS * COUNT_STEP) * COUNT_STEP;
  ulong total = 0;
  for (ulong first = start; first < start + apart; first += COUNT_BLOCK) {
    const ulong stop = min(first + COUNT_BLOCK, start + apart);
    uint count = 0;
    for (ulong i = first; i < stop; i++)
      UNROLL for (int s = 0; s < COUNT_STREAMS; s++) count += counted(e, i + s * apart);
    total += count;
  }
  for (ulong i = start + COUNT_STREAMS * apart; i < end; i++)
    total += counted(e, i);
  return total;
}
