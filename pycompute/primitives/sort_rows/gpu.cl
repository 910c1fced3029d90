// Sorts a tile of whole rows by a bitonic network (Batcher, 1968). Each row is padded to 2^`bits` words.
//
// A work-item holds the HELD words whose places differ only in a window of HELD_BITS bits, so it takes those levels
// of a merge in registers. The words go through local memory to change the window.

#include "sort_rows/words.cl"

#if WORD_BYTES == 4
typedef uint word_t;
#else
typedef ulong word_t;
#endif

#define HELD (1 << HELD_BITS)
#define WORDS (GROUP * HELD)
#define GROUP_BITS (31 - clz((uint)GROUP))
#define PADDING ((word_t)-1)
#define EACH_HELD UNROLL for (int k = 0; k < HELD; k++)

#define POSITION_BITS (4 * WORD_BYTES)
#define FIRST_NAN (PADDING - WORDS)

// All of a bare float's zeros have one radix, as do its NaNs. Their words hold their positions, in spare values.
INLINE word_t word_of(const Env *e, keys_t element, uint position) {
  const word_t radix = radix_of(e, element);
  if (!BARE)
    return radix << POSITION_BITS | position;
  if (KEY_KIND != FLOAT_KEY)
    return radix;
  const word_t number = radix + (radix > SIGN_BIT ? WORDS : radix == SIGN_BIT ? position : 0);
  return radix == ALL_BITS ? FIRST_NAN + position : number;
}

INLINE uint position_of(word_t word) { return word & (((word_t)1 << POSITION_BITS) - 1); }

// `first` is where the word's row starts.
INLINE keys_t key_of(const Env *e, word_t word, ulong first) {
#if BARE
  const bool is_nan = word >= FIRST_NAN;
  if (KEY_KIND == FLOAT_KEY && (is_nan || word - SIGN_BIT < WORDS))
    return keys_load(e, first + (uint)(word - (is_nan ? FIRST_NAN : SIGN_BIT)));
  return element_of(KEY_KIND == FLOAT_KEY && word > SIGN_BIT ? word - WORDS : word);
#else
  return keys_load(e, first + position_of(word));
#endif
}

INLINE void order_pair(word_t *low, word_t *high) {
  const word_t least = min(*low, *high);
  *high = max(*low, *high);
  *low = least;
}

// Compares the words whose numbers differ in `bit`, and with `from_ends` in all lower bits too.
INLINE void compare_held(word_t x[HELD], int bit, bool from_ends) {
  EACH_HELD if (!(k >> bit & 1)) order_pair(x + k, x + (k ^ (from_ends ? (2 << bit) - 1 : 1 << bit)));
}

// A spare word after every HELD keeps the accesses of each window on different banks.
INLINE uint slot_of(uint place) { return place + (place >> HELD_BITS); }

// Where this work-item's word k lies, for the window that starts at bit `low`.
INLINE uint slot_in_window(int low, int k) {
  return slot_of((ITEM >> low << (low + HELD_BITS)) | (ITEM & ((1 << low) - 1))) + slot_of(k << low);
}

// Merges pairs of sorted runs into runs of 2^`bits`. Before and after, `x` is the window at bit 0.
INLINE void merge_runs(local word_t *words, word_t x[HELD], uint bits) {
  // The second run of each pair is stored backwards, which makes the pair bitonic.
  const uint holders = 1 << (bits - 1 - HELD_BITS);
  const bool is_second = ITEM & holders;
  const int start = is_second ? slot_of((ITEM ^ (holders - 1)) * HELD) + HELD - 1 : slot_of(ITEM * HELD);
  group_sync();
  EACH_HELD words[start + (is_second ? -k : k)] = x[k];
  UNROLL for (int window = 2; window >= 0; window--) {
    const int first = window * HELD_BITS, low = min(first, (int)GROUP_BITS);
    if (first < bits || !UNROLLED)
      group_sync();
    if (first < bits) {
      EACH_HELD x[k] = words[slot_in_window(low, k)];
      UNROLL for (int bit = HELD_BITS - 1; bit >= 0; bit--) if (low + bit >= first && low + bit < bits)
        compare_held(x, bit, false);
      if (window)
        EACH_HELD words[slot_in_window(low, k)] = x[k];
    }
  }
}

// Runs a statement for a batch of this work-item's places, from number `done`, if they are among the first `count`
// of a row. `index` counts those in the tile. With FULL, rows have no padding and are written whole.
#define EACH_PLACE(batch, count, statement)                                                                \
  UNROLL for (int k = 0; k < (batch); k++) {                                                               \
    const uint lead = done * GROUP + ITEM, place = lead + k * GROUP, slot = slot_of(lead) + slot_of(k * GROUP); \
    const uint row = place >> bits, column = place & ((1 << bits) - 1), start = FULL ? place - column : row * n; \
    const ulong index = FULL ? (ulong)lead + k * GROUP : row * (count) + column;                           \
    if (FULL ? k * GROUP < (int)((own_rows << bits) - lead) : row < own_rows && column < (count)) {        \
      statement;                                                                                           \
    }                                                                                                      \
  }

// Loads in flight for each work-item. A sort in place must read all that it gathers before it writes.
#define LOADED 8
#define GATHERS_IN_PLACE (IN_PLACE && (!BARE || KEY_KIND == FLOAT_KEY))
#define STORED (GATHERS_IN_PLACE ? HELD : LOADED)

GROUP_KERNEL sort_rows(ENV_PARAMS ulong rows, uint n, uint bits, uint count) {
  OPEN_ENV;
  local word_t words[WORDS + GROUP];
  const ulong first_row = (ulong)get_group_id(0) * (WORDS >> bits), from = first_row * n, to = first_row * count;
  const uint own_rows = span_length(first_row, WORDS >> bits, rows);

  _Pragma("unroll 1") for (uint done = 0; done < HELD; done += LOADED) {
    keys_t keys[LOADED];
    word_t loaded[LOADED];
    UNROLL for (int k = 0; k < LOADED; k++) loaded[k] = PADDING;
    EACH_PLACE(LOADED, n, keys[k] = keys_load(e, from + index))
    EACH_PLACE(LOADED, n, loaded[k] = word_of(e, keys[k], column))
    UNROLL for (int k = 0; k < LOADED; k++) words[slot_of(done * GROUP + ITEM) + slot_of(k * GROUP)] = loaded[k];
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  word_t x[HELD];
  EACH_HELD x[k] = words[slot_in_window(0, k)];
  UNROLL for (int top = 0; top < HELD_BITS; top++) if (top < bits)
    UNROLL for (int bit = HELD_BITS - 1; bit >= 0; bit--) if (bit <= top) compare_held(x, bit, bit == top);
  _Pragma("unroll 1") for (uint merged = HELD_BITS + 1; merged <= bits; merged++)
    merge_runs(words, x, merged);
  EACH_HELD words[slot_in_window(0, k)] = x[k];
  group_sync();

  _Pragma("unroll 1") for (uint done = 0; done < HELD; done += STORED) {
    keys_t keys[STORED];
    EACH_PLACE(STORED, count, keys[k] = key_of(e, words[slot], from + start))
#if HAS_VALUES && IN_PLACE
    values_t values[STORED];
    EACH_PLACE(STORED, count, values[k] = values_load(e, from + (start + position_of(words[slot]))))
#endif
#if GATHERS_IN_PLACE
    barrier(CLK_GLOBAL_MEM_FENCE);
#endif
    EACH_PLACE(STORED, count, sorted_keys_store(e, to + index, keys[k]))
#if HAS_VALUES
#if IN_PLACE
    EACH_PLACE(STORED, count, sorted_values_store(e, to + index, values[k]))
#else
    EACH_PLACE(STORED, count, sorted_values_store(e, to + index, position_of(words[slot])))
#endif
#endif
  }
  end_together();
}
