// Draws n values: words are made a batch at a time, sixteen blocks abreast, and then shaped a vector at a time.

#include "chunk/chunk.cl"

#define LANES 16
#include "random/lanes.cl"

typedef uint16 words_t;
#include "random/distributions.cl"

#define BATCH 512

// `fill_batch` makes `count` words from word `start` of the draw, and returns where they begin in `batch`.
#if ENGINE_STORED

INLINE uint fill_batch(const Env *e, ulong start, uint count, uint16 *batch) {
  for (uint k = 0; k < count; k++)
    ((uint *)batch)[k] = stream_load(e, start + k);
  return 0;
}

#else

#include "random/counter.cl"

INLINE uint16 four_blocks(uint4 a, uint4 b, uint4 c, uint4 d) {
  return ((uint16)(a, b, c, d)).s048c159d26ae37bf;
}

INLINE uint fill_batch(const Env *e, ulong start, uint count, uint16 *batch) {
  const Position at = position_of(e);
  for (uint block = 0; block * 4 < count + at.phase; block += LANES, batch += 4) {
    const uint4 here = counter_of(&at, start / 4 + block), next = counter_of(&at, start / 4 + block + LANES);
    lanes_t x[4];
    x[0] = here.x + (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const int16 carried = x[0] < here.x;
    x[1] = carried ? (lanes_t)next.y : (lanes_t)here.y;
    x[2] = carried ? (lanes_t)next.z : (lanes_t)here.z;
    x[3] = carried ? (lanes_t)next.w : (lanes_t)here.w;
    encipher(x, at.key);
    batch[0] = four_blocks(x[0].s0123, x[1].s0123, x[2].s0123, x[3].s0123);
    batch[1] = four_blocks(x[0].s4567, x[1].s4567, x[2].s4567, x[3].s4567);
    batch[2] = four_blocks(x[0].s89ab, x[1].s89ab, x[2].s89ab, x[3].s89ab);
    batch[3] = four_blocks(x[0].scdef, x[1].scdef, x[2].scdef, x[3].scdef);
  }
  return at.phase;
}

#endif

GROUP_KERNEL draw(ENV_PARAMS ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  uint16 batch[BATCH / 16 + 4];
  for (ulong i = start; i < end; i += BATCH / WORDS) {
    const uint count = span_length(i, BATCH / WORDS, end);
    const uint *words = (const uint *)batch + fill_batch(e, i * WORDS, count * WORDS, batch);
    uint k = 0;
    if (all_wide(e))
      for (; k + VECTOR_WIDTH <= count; k += VECTOR_WIDTH)
        write_vector(e, vload16(0, words + k * WORDS), i + k, n, true);
    for (; k < count; k += VECTOR_WIDTH)
      write_vector(e, vload16(0, words + k * WORDS), i + k, n, false);
  }
  end_streams();
}
