// Summarises a sample of the rows, from which the host chooses a table.

#include "group_table/cells.cl"

#define SAMPLE_ENTRIES (MOST_SAMPLED * 3 / 2)
#define NEAR 16

// The words of a summary. Two have 64 bits.
#define GREATEST 0
#define INVERTED_LEAST 2
#define SEEN 4        // three counts: the keys that occur at least once, twice and three times
#define FULLEST_BIN 7 // the most keys in one of some hundreds of equal bins
#define CLUSTERED 8   // the keys that are near the next row's
#define TINY 4        // the floats that are at least `binades` below the greatest

// How often a word was counted before. An entry has one more than a place in `words`, above 16 bits of count.
INLINE uint count_word(local uint *entries, global const keys_t *words, uint place, ulong seed) {
  const keys_t word = words[place];
  const uint home = (uint)home_slot(word, seed, 16) * SAMPLE_ENTRIES >> 16;
  ROLLED for (uint k = home;; k = k + 1 < SAMPLE_ENTRIES ? k + 1 : 0) {
#if GROUP == 1
    if (!entries[k])
      entries[k] = (place + 1) << 16;
    if (words[(entries[k] >> 16) - 1] == word)
      return entries[k]++ & 0xFFFF;
#else
    uint entry = PEEK(local, uint, entries + k);
    if (!entry)
      entry = atomic_cmpxchg(entries + k, 0, (place + 1) << 16);
    if (!entry || words[(entry >> 16) - 1] == word)
      return atomic_inc(entries + k) & 0xFFFF;
#endif
  }
}

// One more than the biased exponent, or 0 for a zero and for what is not finite.
INLINE uint sampled_exponent(int kind, ulong word) {
  const uint high = HIGH_WORD(kind, word) << 1, exponent = high >> (TOP_BITS(kind) + 1);
  return (high || LOW_WORD(kind, word)) && exponent != NOT_FINITE(kind) ? exponent + 1 : 0;
}

// A chunk needs no atomics. On a GPU they take less code than a reduction.
#if GROUP == 1
#define ADD(word, amount) (summary[word] += (amount))
#define RAISE(word, value) (summary[word] = max(summary[word], (uint)(value)))
#else
#define ADD(word, amount) atomic_add(summary + (word), amount)
#define RAISE(word, value) atomic_max(summary + (word), (uint)(value))
#endif

#define SAMPLE_COLUMN(c, kind)                                                                                         \
  if (kind >= FLOAT_SUM && get_group_id(0) == c + 1)                                                                   \
    EACH_IN_GROUP(k, float_count = count) {                                                                            \
      const ulong exponent = entries[k] = sampled_exponent(kind, column##c##_load(e, sampled_row(k, count, n)));       \
      greatest = max(greatest, exponent);                                                                              \
      inverted_least = max(inverted_least, exponent ? ~exponent : 0);                                                  \
    }

// The first work-group writes a summary of `count` keys, which it keeps in `words`, and each other one a summary of
// a column's exponents. A chunk leaves out what only a GPU's methods depend on.
GROUP_KERNEL sample(ENV_PARAMS global uint *summaries, global keys_t *words, long seed, ulong n, uint count,
                    uint binades) {
  OPEN_ENV;
  local uint entries[SAMPLE_ENTRIES], bins[1 << BIN_BITS], summary[SUMMARY_WORDS];
  const uint key_count = get_group_id(0) ? 0 : count;
  uint float_count = 0, clustered = 0;
  ulong greatest = 0, inverted_least = 0;
  EACH_IN_GROUP(k, SUMMARY_WORDS) summary[k] = 0;
  EACH_IN_GROUP(k, GROUP > 1 ? 1 << BIN_BITS : 0) bins[k] = 0;
  EACH_IN_GROUP(k, key_count ? SAMPLE_ENTRIES : 0) entries[k] = 0;
  EACH_IN_GROUP(k, key_count) {
    const ulong row = sampled_row(k, count, n), word = keys_load(e, row);
    if (GROUP > 1)
      clustered += keys_load(e, min(row + 1, n - 1)) - word + NEAR <= 2 * NEAR;
    words[k] = word;
    greatest = max(greatest, word);
    inverted_least = max(inverted_least, ~word);
  }
  COLUMNS(SAMPLE_COLUMN)
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  // Maxima of 64 bits take two steps: the high halves first.
  RAISE(GREATEST + 1, greatest >> 32);
  RAISE(INVERTED_LEAST + 1, inverted_least >> 32);
  ADD(CLUSTERED, clustered);
  group_sync();
  RAISE(GREATEST, greatest >> 32 == summary[GREATEST + 1] ? greatest : 0);
  RAISE(INVERTED_LEAST, inverted_least >> 32 == summary[INVERTED_LEAST + 1] ? inverted_least : 0);
  group_sync();

  const ulong least = ~upsample(summary[INVERTED_LEAST + 1], summary[INVERTED_LEAST]);
  const uint shift = max(64 - BIN_BITS - (int)clz(upsample(summary[GREATEST + 1], summary[GREATEST]) - least), 0);
  EACH_IN_GROUP(k, key_count) {
    const uint before = count_word(entries, words, k, seed);
    if (before < 3)
      ADD(SEEN + before, 1);
    if (GROUP > 1)
      RAISE(FULLEST_BIN, atomic_inc(bins + ((words[k] - least) >> shift)) + 1);
  }
  EACH_IN_GROUP(k, GROUP > 1 ? float_count : 0) {
    if (entries[k] && entries[k] + binades <= summary[GREATEST])
      ADD(TINY, 1);
  }
  group_sync();
  EACH_IN_GROUP(k, SUMMARY_WORDS) summaries[get_group_id(0) * SUMMARY_WORDS + k] = summary[k];
  end_together();
}
