// Sorts LANES rows at once by a bitonic network (Batcher, 1968). Each row has one lane of every vector, so a
// comparison is a minimum and a maximum, with no shuffle and no branch.

#include "chunk/chunk.cl"
#include "sort_rows/words.cl"

#if BARE && KEY_BITS <= 32
#define LANES 16
typedef uint word_t;
typedef uint16 lanes_t;
#else
#define LANES 8
typedef ulong word_t;
typedef ulong8 lanes_t;
#endif

// The vectors that stay in registers for several levels of the network.
#define RUN_BITS 4
#define HELD (1 << RUN_BITS)

typedef union {
  lanes_t all;
  word_t at[LANES];
} Words;

INLINE word_t word_of(const Env *e, keys_t element, ulong position) {
  return BARE ? radix_of(e, element) : (ulong)radix_of(e, element) << 32 | position;
}

INLINE void order_pair(lanes_t *low, lanes_t *high) {
  const lanes_t least = min(*low, *high);
  *high = max(*low, *high);
  *low = least;
}

// The first level of a merge compares from both ends, so that every run ascends and padding stays last.
INLINE void merge_held(lanes_t *x, int length, bool from_ends) {
  UNROLL for (int level = 1; level <= RUN_BITS; level++) {
    const int distance = length >> level;
    UNROLL for (int k = 0; k < HELD; k++) if (distance && k < length && !(k & distance))
      order_pair(x + k, x + (from_ends && level == 1 ? length - 1 - k : k + distance));
  }
}

// Transposes each square of LANES vectors.
INLINE void transpose_held(lanes_t x[HELD]) {
  UNROLL for (int turn = 1; turn < LANES; turn *= 2) {
    lanes_t y[HELD];
    UNROLL for (int k = 0; k < HELD; k += 2) {
      const int to = k / LANES * LANES + k % LANES / 2;
      y[to] = (lanes_t)(x[k].even, x[k + 1].even);
      y[to + LANES / 2] = (lanes_t)(x[k].odd, x[k + 1].odd);
    }
    UNROLL for (int k = 0; k < HELD; k++) x[k] = y[k];
  }
}

// The levels of a merge that lie among `length` vectors, each `stride` from the next.
INLINE void merge_pass(global lanes_t *words, ulong n, ulong stride, int length, bool from_ends) {
  for (ulong first = 0; first < n; first += length * stride) {
    for (ulong offset = 0; offset < stride; offset++) {
      global lanes_t *low = words + first + offset, *high = from_ends ? words + first + stride - 1 - offset : low;
      lanes_t x[HELD];
      UNROLL for (int k = 0; k < HELD; k++) if (k < length) x[k] = (2 * k < length ? low : high)[k * stride];
      merge_held(x, length, from_ends);
      UNROLL for (int k = 0; k < HELD; k++) if (k < length) (2 * k < length ? low : high)[k * stride] = x[k];
    }
  }
}

// On entry and exit, each vector holds LANES consecutive words of one row. In between, it holds one word of each row.
INLINE void sort_words(global lanes_t *words, ulong n, ulong count) {
  lanes_t x[HELD];
  for (ulong first = 0; first < n; first += HELD) {
    UNROLL for (int k = 0; k < HELD; k++) x[k] = words[first + k];
    transpose_held(x);
    UNROLL for (int bits = 1; bits <= RUN_BITS; bits++)
      UNROLL for (int k = 0; k < HELD; k++) if (k % (1 << bits) == 0) merge_held(x + k, 1 << bits, true);
    UNROLL for (int k = 0; k < HELD; k++) words[first + k] = x[k];
  }
  for (uint bits = RUN_BITS + 1; 1ul << (bits - 1) < n; bits++) {
    const uint rest = (bits - 1) / RUN_BITS * RUN_BITS;
    UNROLL for (int levels = 1; levels <= RUN_BITS; levels++) if (bits - rest == levels)
      merge_pass(words, n, 1ul << rest, 1 << levels, true);
    for (ulong stride = 1ul << (rest - RUN_BITS); stride; stride >>= RUN_BITS)
      merge_pass(words, n, stride, HELD, false);
  }
  for (ulong first = 0; first < count; first += HELD) {
    UNROLL for (int k = 0; k < HELD; k++) x[k] = words[first + k];
    transpose_held(x);
    UNROLL for (int k = 0; k < HELD; k++) words[first + k] = x[k];
  }
}

// `row` is the row's vector of the first square. Places from `n` to `padded` get the largest word.
INLINE void load_row(const Env *e, global lanes_t *row, ulong first, ulong n, ulong padded) {
  ulong done = 0;
  for (; done + LANES <= n; done += LANES) {
    Words x;
    FETCH(keys, first + done + PAGE_AHEAD);
    ROLLED for (ulong k = 0; k < LANES; k++) x.at[k] = word_of(e, keys_load(e, first + done + k), done + k);
    row[done] = x.all;
  }
  for (ulong place = done; place < padded; place += LANES)
    row[place] = (word_t)-1;
  ROLLED for (ulong k = 0; done + k < n; k++)
    ((global word_t *)(row + done))[k] = word_of(e, keys_load(e, first + done + k), done + k);
}

INLINE word_t word_at(global const lanes_t *row, ulong place) {
  return ((global const word_t *)(row + place / LANES * LANES))[place % LANES];
}

#if BARE

INLINE bool is_ambiguous(radix_t radix) { return KEY_KIND == FLOAT_KEY && (radix == SIGN_BIT | radix == ALL_BITS); }

// Zeros and NaNs are taken from the row itself, in their order.
INLINE void store_row(const Env *e, global const lanes_t *row, ulong first, ulong n, ulong to, ulong count,
                      global keys_t *kept, global void *kept_values) {
  uint ambiguous = 0;
  if (KEY_KIND == FLOAT_KEY)
    ROLLED for (ulong k = 0; k < n; k++) ambiguous |= is_ambiguous(radix_of(e, keys_load(e, first + k)));
  ulong zeros = 0, nans = 0, kept_count = 0;
  for (ulong k = 0; ambiguous && k < n; k++) {
    const radix_t radix = radix_of(e, kept[kept_count] = keys_load(e, first + k));
    kept_count += is_ambiguous(radix);
    zeros += radix < SIGN_BIT;
    nans += radix < ALL_BITS;
  }
  ulong done = 0;
  for (; done + LANES <= n; done += LANES) {
    const Words x = {row[done]};
    ROLLED for (ulong k = 0; k < LANES; k++) sorted_keys_store(e, to + done + k, element_of(x.at[k]));
  }
  ROLLED for (; done < n; done++) sorted_keys_store(e, to + done, element_of(word_at(row, done)));
  for (ulong k = 0; k < kept_count; k++)
    sorted_keys_store(e, to + (radix_of(e, kept[k]) == SIGN_BIT ? zeros++ : nans++), kept[k]);
}

#else

INLINE void store_row(const Env *e, global const lanes_t *row, ulong first, ulong n, ulong to, ulong count,
                      global keys_t *kept, global void *kept_values) {
  if (IN_PLACE)
    ROLLED for (ulong k = 0; k < n; k++) kept[k] = keys_load(e, first + k);
#if HAS_VALUES && IN_PLACE
  global values_t *values = kept_values;
  ROLLED for (ulong k = 0; k < n; k++) values[k] = values_load(e, first + k);
#endif
  CLANG_PRAGMA("clang loop vectorize(disable)")
  for (ulong k = 0; k < count; k++) {
    const uint position = word_at(row, k);
    sorted_keys_store(e, to + k, IN_PLACE ? kept[position] : keys_load(e, first + position));
#if HAS_VALUES && IN_PLACE
    sorted_values_store(e, to + k, values[position]);
#elif HAS_VALUES
    sorted_values_store(e, to + k, position);
#endif
  }
}

#endif

// For each chunk, `scratch` has `padded` vectors, and room for as many keys and as many values.
GROUP_KERNEL sort_rows(ENV_PARAMS global uchar *scratch, ulong scratch_step, ulong rows, ulong n, ulong padded,
                       ulong count, ulong each) {
  OPEN_ENV;
  global lanes_t *words = (global lanes_t *)(scratch + CHUNK * scratch_step);
  global keys_t *kept = (global keys_t *)(words + padded);
  const ulong end = min((CHUNK + 1) * each, rows);
  for (ulong first = CHUNK * each; first < end; first += LANES) {
    const ulong lanes = min(end - first, (ulong)LANES);
    for (ulong lane = 0; lane < LANES; lane++)
      load_row(e, words + lane, (first + lane) * n, lane < lanes ? n : 0, padded);
    sort_words(words, n, count);
    for (ulong lane = 0; lane < lanes; lane++)
      store_row(e, words + lane, (first + lane) * n, n, (first + lane) * count, count, kept, kept + padded);
  }
}
