// Finds the best key of each chunk, then of the chunks. See extremes/common.cl.

#include "extremes/common.cl"
#include "chunk/chunk.cl"

#define BLOCK 128

// Asking whether a block improves on the best so far vectorises, and few blocks do.
INLINE bool improves(const Env *e, const item_t *best, ulong first) {
  uint found = 0;
  for (uint k = 0; k < BLOCK; k++)
    EACH_END found |= gives_way(e, side, best->keys[side], keys_load(e, first + k));
  return found;
}

GROUP_KERNEL find_best(ENV_PARAMS global item_t *bests, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  item_t best = item_at(e, start);
  // In sorted input every block improves, and asking first would only double the work.
  bool improving = false;
  for (ulong first = start; first < end; first += BLOCK) {
    if (!improving && first + BLOCK <= end && !improves(e, &best, first))
      continue;
    const ulong stop = min(first + BLOCK, end);
    _Pragma("unroll 4") for (ulong i = first; i < stop; i++) {
      const keys_t key = keys_load(e, i);
      EACH_END if (gives_way(e, side, best.keys[side], key)) {
        best.places[side] = i;
        best.keys[side] = key;
      }
    }
    improving = false;
    EACH_END improving |= best.places[side] == stop - 1;
  }
  if (span >= n)
    finish(e, best);
  else
    bests[CHUNK] = best;
}

GROUP_KERNEL join_bests(ENV_PARAMS global const item_t *bests, uint count) {
  OPEN_ENV;
  item_t best = bests[0];
  for (uint chunk = 1; chunk < count; chunk++)
    best = combine(e, best, bests[chunk]);
  finish(e, best);
}
