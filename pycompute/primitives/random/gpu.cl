// Draws n values. A vector takes four words, which a work-item makes in its registers.

#if VECTOR_WIDTH * WORDS != 4
#error "the tuning table leaves a work-item less than one block"
#endif

#define LANES 1
#include "random/lanes.cl"

typedef uint4 words_t;
#include "random/distributions.cl"

// `words_from` gives the four words from word `start` of a draw that has `total`.
#if ENGINE_STORED

INLINE uint4 words_from(const Env *e, ulong start, ulong total) {
  uint x[4];
  _Pragma("unroll") for (int k = 0; k < 4; k++) x[k] = stream_load(e, min(start + k, total - 1));
  return (uint4)(x[0], x[1], x[2], x[3]);
}

#else

#include "random/counter.cl"

INLINE uint4 block_of(const Position *at, ulong block) {
  const uint4 counter = counter_of(at, block);
  uint x[4] = {counter.x, counter.y, counter.z, counter.w};
  encipher(x, at->key);
  return (uint4)(x[0], x[1], x[2], x[3]);
}

INLINE uint4 words_from(const Env *e, ulong start, ulong total) {
  const Position at = position_of(e);
  const uint4 a = block_of(&at, start / 4);
  if (at.phase == 0)
    return a;
  const uint4 b = block_of(&at, start / 4 + 1);
  return at.phase == 1 ? (uint4)(a.yzw, b.x) : at.phase == 2 ? (uint4)(a.zw, b.xy) : (uint4)(a.w, b.xyz);
}

#endif

GROUP_KERNEL draw(ENV_PARAMS ulong n) {
  OPEN_ENV;
  const ulong tile = (ulong)get_group_id(0) * TILE;
  if (n - tile >= TILE && all_wide(e)) {
    UNROLL for (int row = 0; row < ROWS; row++) {
      const ulong i = tile + vector_start(row);
      write_vector(e, words_from(e, i * WORDS, n * WORDS), i, n, true);
    }
  } else {
    for (ulong i = tile + vector_start(0); i < min(tile + TILE, n); i += GROUP * VECTOR_WIDTH)
      write_vector(e, words_from(e, i * WORDS, n * WORDS), i, n, false);
  }
}
