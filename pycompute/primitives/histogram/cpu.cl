// Each chunk counts in tables of its own. A block's slots are found first, in loops that vectorise.

#include "chunk/chunk.cl"
#include "histogram/common.cl"

#define BLOCK 256
#define STEP 4

// For estimates that leave at most two slots open. Limits are read only if a value is next to one.
INLINE void estimate_block(const Env *e, const BinMap *map, ulong first, uint count, int *slots) {
  int doubts = 0;
  for (ulong k = 0; k < count; k++) {
    const int place = estimate(map, in_load(e, first + k));
    slots[k] = lowest_slot(map, place);
    doubts |= slots[k] ^ highest_slot(map, place);
  }
  if (!doubts)
    return;
  for (ulong k = 0; k < count; k++) {
    const limits_t value = in_load(e, first + k);
    const int slot = LESSER(slots[k], map->bins - 1);
    slots[k] = settle(map, value, slot + (value >= lower_limit(map, slot + 1)));
  }
}

// All elements take each step of the binary search together, so the comparisons vectorise and do not branch.
INLINE void search_values(const BinMap *map, const limits_t *values, uint count, int *slots) {
  limits_t probes[BLOCK];
  for (ulong k = 0; k < count; k++)
    slots[k] = first_open_slot(map, estimate(map, values[k]));
  for (int open = open_slots(map); open > 1; open -= open / 2) {
    const int step = open / 2;
    for (ulong k = 0; k < count; k++)
      probes[k] = lower_limit(map, slots[k] + step);
    for (ulong k = 0; k < count; k++)
      slots[k] += values[k] >= probes[k] ? step : 0;
  }
  for (ulong k = 0; k < count; k++)
    slots[k] = settle(map, values[k], slots[k]);
}

INLINE void search_block(const Env *e, const BinMap *map, ulong first, uint count, int *slots) {
  limits_t values[BLOCK];
  for (ulong k = 0; k < count; k++)
    values[k] = in_load(e, first + k);
  search_values(map, values, count, slots);
}

// Elements of one byte are counted by value, and only those 256 counts need a slot.
INLINE void count_bytes(const Env *e, const BinMap *map, global index_t *table, ulong i, ulong end) {
  index_t counts[STEP][256];
  for (int copy = 0; copy < STEP; copy++)
    CLEAR_TABLE(counts[copy], 256);
  for (; i + STEP <= end; i += STEP)
    UNROLL for (int k = 0; k < STEP; k++) counts[k][(int)in_load(e, i + k) - LEAST_BYTE]++;
  for (; i < end; i++)
    counts[0][(int)in_load(e, i) - LEAST_BYTE]++;
  limits_t values[256];
  int slots[256];
  for (int k = 0; k < 256; k++)
    values[k] = k + LEAST_BYTE;
  search_values(map, values, 256, slots);
  for (int k = 0; k < 256; k++)
    UNROLL for (int copy = 0; copy < STEP; copy++) table[slots[k]] += counts[copy][k];
}

// With STEP `copies`, equal neighbours go to different tables and do not wait for each other's stores.
GROUP_KERNEL count(ENV_PARAMS global const limits_t *limits, uint bins, global const ErrorBounds *errors,
                   uint parts, global index_t *counters, ulong n, ulong span, uint copies) {
  OPEN_ENV;
  OPEN_CHUNK;
  const BinMap map = measured_bin_map(e, limits, bins, errors, parts);
  const ulong size = bins + 2;
  global index_t *tables[STEP];
  UNROLL for (int k = 0; k < STEP; k++) tables[k] = counters + (CHUNK * copies + k % copies) * size;
  for (ulong k = 0; k < copies * size; k++)
    tables[0][k] = 0;
  if (BYTES) {
    count_bytes(e, &map, tables[0], start, end);
    return;
  }

  for (ulong first = start; first < end; first += BLOCK) {
    const uint count = span_length(first, BLOCK, end);
    int slots[BLOCK];
    if (open_slots(&map) == 2)
      estimate_block(e, &map, first, count, slots);
    else
      search_block(e, &map, first, count, slots);
    ulong i = 0;
    for (; i + STEP <= count; i += STEP)
      UNROLL for (int k = 0; k < STEP; k++) tables[k][slots[i + k]]++;
    for (; i < count; i++)
      tables[0][slots[i]]++;
  }
}
