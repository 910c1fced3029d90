// out[i] = in[f(i)] for a random bijection f of the positions below `total`, so no work-item needs another.
//
// A position is a row and a column of a grid that is just large enough. f is a Feistel network on those
// two, applied again while the result lies past the end (Black and Rogaway's cycle walking).
// A row has 2^shift columns, and `keys` has a word for each round.

#include "random/lanes.cl"

typedef union {
  lanes_t all;
  uint each[LANES];
} Lanes;

// Only the high bits are good.
INLINE lanes_t scramble(lanes_t x, uint key) {
  x = (x ^ key) * 0xD2511F53u;
  return (x ^ x >> 15) * 0x9E3779B9u;
}

INLINE void feistel(lanes_t *row, lanes_t *column, const uint *keys, uint rows, uint shift) {
  _Pragma("unroll") for (int round = 0; round < ROUNDS; round += 2) {
    const lanes_t sum = *row + high_product(scramble(*column, keys[round]), rows);
    *row = min(sum, sum - rows);
    *column ^= scramble(*row, keys[round + 1]) >> (32 - shift);
  }
}

// The sources of positions i, i + GROUP and so on. Those past the end get a source too, which is not used.
INLINE void find_sources(ulong i, ulong total, const uint *keys, uint rows, uint shift, ulong *sources) {
  const uint mask = (1u << shift) - 1, end_row = total >> shift, end_column = total & mask;
  Lanes row, column;
  _Pragma("unroll") for (int k = 0; k < LANES; k++) {
    const ulong place = i + k * GROUP < total ? i + k * GROUP : 0;
    row.each[k] = place >> shift;
    column.each[k] = place & mask;
  }
  WIDE(int, LANES) walking = -1;
  do {
    lanes_t next_row = row.all, next_column = column.all;
    feistel(&next_row, &next_column, keys, rows, shift);
    row.all = walking ? next_row : row.all;
    column.all = walking ? next_column : column.all;
    walking = (row.all > end_row) | ((row.all == end_row) & (column.all >= end_column));
  } while (any(walking));
  _Pragma("unroll") for (int k = 0; k < LANES; k++) sources[k] = (ulong)row.each[k] << shift | column.each[k];
}

// A group takes `span` positions. The reads of a batch stand together, so that their cache misses overlap.
GROUP_KERNEL gather(ENV_PARAMS ulong n, ulong span, ulong total, uint rows, uint shift) {
  OPEN_ENV;
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  uint keys[ROUNDS];
  _Pragma("unroll") for (int round = 0; round < ROUNDS; round++) keys[round] = keys_load(e, round);
  for (ulong i = start + ITEM; i < end; i += BATCH * GROUP) {
    ulong sources[BATCH];
    for (int k = 0; k < BATCH; k += LANES)
      find_sources(i + k * GROUP, total, keys, rows, shift, sources + k);
    move_batch(e, sources, i, end);
  }
}
