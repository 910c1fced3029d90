// Sorts integers of KEY_BITS bits by counting each value, and then writing it that many times.

#include "chunk/chunk.cl"
#include "radix_sort/key.cl"

#define VALUES (1 << KEY_BITS)
// With several copies of a small table, equal neighbours do not wait for each other's stores.
#define STEP 4
#define TOTALLED 256

GROUP_KERNEL count_values(ENV_PARAMS global index_t *tables, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  global index_t *own = tables + CHUNK * COPIES * VALUES;
  for (ulong k = 0; k < COPIES * VALUES; k++)
    own[k] = 0;
  ulong i = start;
  for (; i + STEP <= end; i += STEP)
    UNROLL for (int k = 0; k < STEP; k++) own[k % COPIES * VALUES + (ulong)radix_of(e, keys_load(e, i + k))]++;
  for (; i < end; i++)
    own[radix_of(e, keys_load(e, i))]++;
}

GROUP_KERNEL write_values(ENV_PARAMS global const index_t *tables, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  // An integer's radix is its bits with some flipped.
  const radix_t flipped = radix_of(e, 0);
  ulong place = 0;
  for (uint first = 0; first < VALUES && place < end; first += TOTALLED) {
    index_t totals[TOTALLED];
    CLEAR_TABLE(totals, TOTALLED);
    for (ulong table = 0; table < COPIES * get_global_size(0); table++)
      for (ulong k = 0; k < TOTALLED; k++)
        totals[k] += tables[table * VALUES + first + k];
    for (uint k = 0; k < TOTALLED; place += totals[k++]) {
      const ulong stop = min(place + totals[k], end);
      for (ulong i = max(place, start); i < stop; i++)
        keys_store(e, i, (first + k) ^ flipped);
    }
  }
}
