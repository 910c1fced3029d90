// The counter-based engines of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011).
// Each enciphers a 128-bit counter into a block of four words. A `lanes_t` holds one word of several blocks.

// Where a draw starts: at word `phase` of the block with this counter.
typedef struct {
  ulong low, high;
  uint key[4];
  ulong phase;
} Position;

// Read through a range, so that it can be a kernel argument or lie in device memory.
INLINE Position position_of(const Env *e) {
  union {
    stream_t element;
    Position position;
  } u;
  u.element = stream_load(e, 0);
  return u.position;
}

INLINE uint4 counter_of(const Position *at, ulong block) {
  const ulong low = at->low + block, high = at->high + (low < block);
  return (uint4)((uint)low, (uint)(low >> 32), (uint)high, (uint)(high >> 32));
}

#if ENGINE_PHILOX

// Philox4x32-10.
INLINE void encipher(lanes_t *x, const uint *key) {
  _Pragma("unroll") for (uint round = 0; round < 10; round++) {
    const lanes_t first = x[0], third = x[2];
    x[0] = high_product(third, 0xCD9E8D57u) ^ x[1] ^ (key[0] + round * 0x9E3779B9u);
    x[1] = third * 0xCD9E8D57u;
    x[2] = high_product(first, 0xD2511F53u) ^ x[3] ^ (key[1] + round * 0xBB67AE85u);
    x[3] = first * 0xD2511F53u;
  }
}

#else

INLINE void mix_pair(lanes_t *a, lanes_t *b, uint turn) {
  *a += *b;
  *b = rotate(*b, (lanes_t)turn) ^ *a;
}

INLINE void two_rounds(lanes_t *x, uint4 turns) {
  mix_pair(x + 0, x + 1, turns.x);
  mix_pair(x + 2, x + 3, turns.y);
  mix_pair(x + 0, x + 3, turns.z);
  mix_pair(x + 2, x + 1, turns.w);
}

// Threefry4x32-20: the key is added before every fourth round, and after the last.
INLINE void encipher(lanes_t *x, const uint *key) {
  const uint schedule[5] = {key[0], key[1], key[2], key[3], key[0] ^ key[1] ^ key[2] ^ key[3] ^ 0x1BD11BDAu};
  _Pragma("unroll") for (uint stage = 0; stage <= 5; stage++) {
    if (stage > 0) {
      two_rounds(x, stage % 2 ? (uint4)(10, 26, 11, 21) : (uint4)(6, 20, 17, 11));
      two_rounds(x, stage % 2 ? (uint4)(13, 27, 23, 5) : (uint4)(25, 10, 18, 20));
    }
    _Pragma("unroll") for (uint k = 0; k < 4; k++) x[k] += schedule[(stage + k) % 5];
    x[3] += stage;
  }
}

#endif
