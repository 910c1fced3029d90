// Each chunk counts in tables of its own. A block's slots are found first, in loops that vectorise.

#include "chunks/chunk.cl"
#include "histogram.cl"

#define BLOCK 256
#define STEP 4

// Returns whether every estimate left only one slot open.
INLINE bool estimate_block(const Env *e, const Ruler *r, ulong first, uint count, int *slots) {
  int doubts = 0;
  for (ulong k = 0; k < count; k++) {
    const int place = estimate(r, in_load(e, first + k));
    slots[k] = lowest_slot(r, place);
    doubts |= slots[k] ^ highest_slot(r, place);
  }
  return !doubts;
}

// All elements take each step of the binary search together, so the comparisons vectorise and do not branch.
INLINE void search_block(const Env *e, const Ruler *r, ulong first, uint count, int *slots) {
  in_t values[BLOCK], probes[BLOCK];
  for (ulong k = 0; k < count; k++) {
    values[k] = in_load(e, first + k);
    slots[k] = first_open_slot(r, estimate(r, values[k]));
  }
  for (int open = open_slots(r); open > 1; open -= open / 2) {
    const int step = open / 2;
    for (ulong k = 0; k < count; k++)
      probes[k] = lower_limit(r, slots[k] + step);
    for (ulong k = 0; k < count; k++)
      slots[k] += values[k] >= probes[k] ? step : 0;
  }
  for (ulong k = 0; k < count; k++)
    slots[k] = settle(r, values[k], slots[k]);
}

// With STEP `copies`, equal neighbours go to different tables and do not wait for each other's stores.
GROUP_KERNEL count(ENV_PARAMS global const in_t *limits, uint bins, global const Survey *surveys,
                   uint surveyors, global index_t *counters, ulong n, ulong span, uint copies) {
  OPEN_ENV;
  OPEN_CHUNK;
  const Ruler r = surveyed_ruler(e, limits, bins, surveys, surveyors);
  const ulong size = bins + 2;
  global index_t *tables[STEP];
  UNROLL for (int k = 0; k < STEP; k++) tables[k] = counters + (CHUNK * copies + k % copies) * size;
  for (ulong k = 0; k < copies * size; k++)
    tables[0][k] = 0;

  for (ulong first = start; first < end; first += BLOCK) {
    const uint count = span_length(first, BLOCK, end);
    int slots[BLOCK];
    if (open_slots(&r) > 2 || !estimate_block(e, &r, first, count, slots))
      search_block(e, &r, first, count, slots);
    ulong i = 0;
    for (; i + STEP <= count; i += STEP)
      UNROLL for (int k = 0; k < STEP; k++) tables[k][slots[i + k]]++;
    for (; i < count; i++)
      tables[0][slots[i]]++;
  }
}
