// One core's stable radix sort of a segment.
//
// A step orders a segment by the top one or two digits of the bits that vary in it. That usually settles
// all but a few keys, so the runs that are still out of order are found and sorted in turn.

#define INSERTION_LIMIT 4
#define RANKED_LIMIT 64
#define MAX_DIGIT_BITS 12
// A longer segment would not stay in the cache through two passes, so it is only split.
#define CACHED_LIMIT ((1 << 20) / sizeof(Record))
#define SPLIT_BITS 9
// Every step settles at least six bits.
#define MAX_NESTING (KEY_BITS / 6 + 1)
#define BATCH 64
#define CHECKED 128
// No more than RANKED_LIMIT.
#define COPIED 32

typedef struct {
  keys_t key;
#if HAS_VALUES
  values_t value;
#endif
} Record;

INLINE Record load_record(const Env *e, bool spare, ulong i) {
  Record record;
  record.key = spare ? spare_keys_load(e, i) : keys_load(e, i);
#if HAS_VALUES
  record.value = spare ? spare_values_load(e, i) : values_load(e, i);
#endif
  return record;
}

INLINE void store_record(const Env *e, bool spare, ulong i, Record record) {
  spare ? spare_keys_store(e, i, record.key) : keys_store(e, i, record.key);
#if HAS_VALUES
  spare ? spare_values_store(e, i, record.value) : values_store(e, i, record.value);
#endif
}

// Runs `statement` with `i` and its `digit` over a span. Digits are worked out a batch ahead, in a loop that
// the compiler can vectorise; Intel's does that badly if it unrolls the loop first.
#define EACH_BATCH(start, end, expression, statement)                                                                  \
  for (ulong first = start; first < end; first += BATCH) {                                                             \
    uint digits[BATCH];                                                                                                \
    if (first + BATCH <= end) {                                                                                        \
      _Pragma("unroll 1") for (int k = 0; k < BATCH; k++) {                                                            \
        const ulong i = first + k;                                                                                     \
        digits[k] = expression;                                                                                        \
      }                                                                                                                \
      _Pragma("unroll 8") for (int k = 0; k < BATCH; k++) {                                                            \
        const ulong i = first + k;                                                                                     \
        const uint digit = digits[k];                                                                                  \
        statement;                                                                                                     \
      }                                                                                                                \
    } else {                                                                                                           \
      for (ulong i = first; i < end; i++) {                                                                            \
        const uint digit = expression;                                                                                 \
        statement;                                                                                                     \
      }                                                                                                                \
    }                                                                                                                  \
  }

INLINE uint bit_length(ulong x) { return 64 - clz(x); }

INLINE radix_t radix_at(const Env *e, bool spare, ulong i) {
  return radix_of(e, spare ? spare_keys_load(e, i) : keys_load(e, i));
}

INLINE void insertion_sort(const Env *e, ulong start, ulong end, bool in_spare) {
  for (ulong i = start; i < end; i++) {
    const Record record = load_record(e, in_spare, i);
    const radix_t radix = radix_of(e, record.key);
    ulong place = i;
    for (; place > start && radix < radix_at(e, false, place - 1); place--)
      store_record(e, false, place, load_record(e, false, place - 1));
    store_record(e, false, place, record);
  }
}

// Vector instructions compare signed numbers.
#if KEY_BITS == 64
typedef long signed_t;
typedef long16 signed16;
#else
typedef int signed_t;
typedef int16 signed16;
#endif

typedef union {
  signed_t each[RANKED_LIMIT];
  signed16 lanes[RANKED_LIMIT / 16];
} Row;

// A record's place is the number of lesser keys, and of equal ones before it. No branch depends on a key.
INLINE void rank_sort(const Env *e, ulong start, ulong length, bool in_spare) {
  Row keys = {{0}}, lesser;
  _Pragma("unroll 1") for (ulong k = 0; k < length; k++) {
    const Record record = load_record(e, in_spare, start + k);
    store_record(e, true, start + k, record);
    keys.each[k] = radix_of(e, record.key) ^ (radix_t)1 << (8 * sizeof(radix_t) - 1);
  }
  for (ulong part = 0; part * 16 < length; part += 2) {
    signed16 low = 0, high = 0;
    _Pragma("unroll 1") for (ulong k = 0; k < length; k++) {
      low -= keys.each[k] < keys.lanes[part];
      high -= keys.each[k] < keys.lanes[part + 1];
    }
    lesser.lanes[part] = low;
    lesser.lanes[part + 1] = high;
  }
  uchar equal[RANKED_LIMIT] = {0};
  _Pragma("unroll 1") for (ulong k = 0; k < length; k++)
    store_record(e, false, start + lesser.each[k] + equal[lesser.each[k]]++, load_record(e, true, start + k));
}

// Checks a block at a time, which vectorises, and stops at the first block that is out of order.
INLINE bool in_order(const Env *e, ulong start, ulong end) {
  for (ulong first = start + 1; first < end; first += CHECKED) {
    const ulong stop = min(first + CHECKED, end);
    uint falls = 0;
    for (ulong i = first; i < stop; i++)
      falls |= radix_at(e, false, i) < radix_at(e, false, i - 1);
    if (falls)
      return false;
  }
  return true;
}

typedef struct {
  radix_t low, high, varying;
} KeyRange;

// Intel's driver vectorises a copy only through private memory, since the two ranges might overlap.
#define COPY_BATCH(from, to)                                                                                           \
  {                                                                                                                    \
    from##_t batch[COPIED];                                                                                            \
    _Pragma("unroll 1") for (ulong k = 0; k < COPIED; k++) batch[k] = from##_load(e, i + k);                           \
    _Pragma("unroll 1") for (ulong k = 0; k < COPIED; k++) to##_store(e, i + k, batch[k]);                             \
  }
#define COPY_ACROSS(range)                                                                                             \
  if (in_spare)                                                                                                        \
    COPY_BATCH(spare_##range, range)                                                                                   \
  else                                                                                                                 \
    COPY_BATCH(range, spare_##range)

// This brings both sides into the cache, and lets an odd or an even number of passes end in the user's range.
// The last batch overlaps the one before it.
INLINE void copy_across(bool in_spare, const Env *e, ulong start, ulong end) {
  for (; start < end; start += COPIED) {
    const ulong i = min(start, end - COPIED);
    COPY_ACROSS(keys)
#if HAS_VALUES
    COPY_ACROSS(values)
#endif
  }
}

INLINE KeyRange key_range(const Env *e, ulong start, ulong end) {
  const radix_t first = radix_at(e, true, start);
  radix_t low = first, high = first, varying = 0;
  for (ulong i = start; i < end; i++) {
    const radix_t radix = radix_at(e, true, i);
    low = radix < low ? radix : low;
    high = radix > high ? radix : high;
    varying |= radix ^ first;
  }
  const KeyRange found = {low, high, varying};
  return found;
}

// A segment that is in order by `(radix - low) >> shift`; from `next` on, the lower bits are unchecked.
typedef struct {
  ulong start, next, end;
  radix_t low;
  uint shift;
} Step;

INLINE uint digit_at(const Env *e, bool spare, ulong i, radix_t low, uint shift, uint mask) {
  return (radix_at(e, spare, i) - low) >> shift & mask;
}

INLINE void counts_to_places(index_t *counts, uint mask, index_t place) {
  for (uint digit = 0; digit <= mask; digit++) {
    const index_t count = counts[digit];
    counts[digit] = place;
    place += count;
  }
}

INLINE void radix_pass(const Env *e, bool from_spare, Step step, uint shift, uint mask, index_t *places) {
  counts_to_places(places, mask, step.start);
  EACH_BATCH(step.start, step.end, digit_at(e, from_spare, i, step.low, shift, mask),
             store_record(e, !from_spare, places[digit]++, load_record(e, from_spare, i)))
}

// Returns a step with nothing left to check if the segment is now sorted.
INLINE Step sort_top_bits(const Env *e, ulong start, ulong end, bool in_spare) {
  Step step = {start, end, end, 0, 0};
  const ulong length = end - start;
  if (length <= INSERTION_LIMIT) {
    insertion_sort(e, start, end, in_spare);
    return step;
  }
  if (length <= RANKED_LIMIT) {
    rank_sort(e, start, length, in_spare);
    return step;
  }
  SPECIALISED(in_spare, copy_across(in_spare, e, start, end))
  const KeyRange found = key_range(e, start, end);
  if (!found.varying)
    return step;

  const uint top = bit_length(found.high - found.low), bottom = bit_length(found.varying & -found.varying) - 1;
  const uint bits = top - bottom;
  // Digits grow with the segment, so that clearing their counters stays a small part of the work.
  const uint widest = min(bit_length(length) / 2 + 5, (uint)MAX_DIGIT_BITS);
  const bool two_passes = bits > widest && length <= CACHED_LIMIT;
  uint width = bits <= widest ? bits : SPLIT_BITS;
  if (two_passes)
    width = bits <= 2 * widest ? DIVIDE_UP(bits, 2) : widest - 1;
  const uint mask = (1u << width) - 1, settled = min(bits, two_passes ? 2 * width : width);
  step.low = found.low;
  step.shift = top - settled;

  index_t lower[1 << MAX_DIGIT_BITS], upper[1 << MAX_DIGIT_BITS];
  for (uint digit = 0; digit <= mask; digit++)
    lower[digit] = upper[digit] = 0;
  if (two_passes) {
    EACH_BATCH(start, end, digit_at(e, false, i, step.low, step.shift, mask << width | mask),
               (lower[digit & mask]++, upper[digit >> width]++))
    radix_pass(e, false, step, step.shift, mask, lower);
  } else {
    EACH_BATCH(start, end, digit_at(e, true, i, step.low, step.shift, mask), upper[digit]++)
  }
  radix_pass(e, true, step, step.shift + (two_passes ? width : 0), mask, upper);
  if (settled < bits)
    step.next = start + 1;
  return step;
}

INLINE radix_t settled_bits(const Env *e, const Step *step, ulong i) {
  return (radix_at(e, false, i) - step->low) >> step->shift;
}

// Finds the step's next run of keys that agree in the settled bits but are out of order.
INLINE bool find_disorder(const Env *e, Step *step, ulong *start, ulong *end) {
  ulong i = step->next;
  while (i < step->end && radix_at(e, false, i - 1) <= radix_at(e, false, i))
    i++;
  if (i >= step->end)
    return false;
  const radix_t shared = settled_bits(e, step, i);
  for (*start = i - 1; *start > step->start && settled_bits(e, step, *start - 1) == shared;)
    --*start;
  for (*end = i + 1; *end < step->end && settled_bits(e, step, *end) == shared;)
    ++*end;
  step->next = *end + 1;
  return true;
}

// The result is in the user's ranges, wherever the segment was.
INLINE void sort_segment(const Env *e, ulong start, ulong end, bool in_spare) {
  Step steps[MAX_NESTING + 1];
  uint depth = 0;
  do {
    steps[depth++] = sort_top_bits(e, start, end, in_spare);
    in_spare = false;
    while (depth && !find_disorder(e, &steps[depth - 1], &start, &end))
      depth--;
  } while (depth);
}
