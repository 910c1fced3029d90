// Finds the best key of each chunk, then of the chunks; or the best of each row. See extremes/common.cl.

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

INLINE item_t best_between(const Env *e, ulong start, ulong end) {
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
  return best;
}

GROUP_KERNEL find_best(ENV_PARAMS global item_t *bests, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  const item_t best = best_between(e, start, end);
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

// A chunk takes `each` rows of `n` keys.
GROUP_KERNEL find_in_rows(ENV_PARAMS ulong rows, ulong n, ulong each) {
  OPEN_ENV;
  const ulong end = min((CHUNK + 1) * each, rows);
  for (ulong row = CHUNK * each; row < end; row++)
    out_store(e, row, best_between(e, row * n, (row + 1) * n).places[0] - row * n);
}
