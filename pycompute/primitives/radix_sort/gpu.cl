// Stable least-significant-digit radix sort of `keys`, and of `values` with them if HAS_VALUES.
//
// One read counts every digit. Then each pass moves the data between the ranges and their spares (a double buffer),
// unless its digit is the same in all keys. With ONE_PASS this is Onesweep (Adinets and Merrill, 2022).

#include "group/counts.cl"
#include "group/clear.cl"
#include "group/scan.cl"
#include "radix_sort/gpu_rank.cl"
#include "group/tally.cl"
#include "radix_sort/key.cl"
#include "radix_sort/shares.cl"

#define PASSES (KEY_BITS / 8)

// The head of the state, zero at the start. A row of DIGITS numbers per work-group follows it.
typedef struct {
  index_t starts[8][DIGITS]; // first each digit's count, then where its keys start
  uint tickets[32]; // for each pass; a cache line of their own, since atomics evict it
  uint moving; // bit p: pass p changes the order
  uint unused[31];
} Plan;

INLINE global index_t *digit_rows(global Plan *plan) { return (global index_t *)(plan + 1); }

INLINE global Plan *plan_of(global uchar *plans, Share s, ulong span) {
  return (global Plan *)(plans + plan_offset(s, span, sizeof(Plan), DIGITS * sizeof(index_t)));
}

// Where a work-group's steps of `size` elements start and end, and how far apart they are. Over the whole input the
// groups take turns, and in a long segment each has its share.
typedef struct {
  ulong start, end, stride;
} Steps;

INLINE Steps steps_of(Share s, ulong span, ulong size) {
  const ulong start = s.start + s.number * span;
  return SEGMENTED ? (Steps){start, min(start + span, s.end), size}
                   : (Steps){s.number * size, s.end, get_num_groups(0) * size};
}

INLINE bool starts_vector(ulong i) { return !SEGMENTED || i % VECTOR_WIDTH == 0; }

INLINE bool in_spare_before(uint moving, uint pass) { return popcount(moving & ((1u << pass) - 1)) & 1; }

INLINE uint digit_of(const Env *e, keys_t key, uint pass) {
#if PTX && KEY_BITS <= 32 && !HAS_VALUES
  // One instruction picks the byte, where a shift and a mask take two. A sort with values is slower with it.
  uint digit;
  asm("prmt.b32 %0, %1, 0, %2;" : "=r"(digit) : "r"(radix_of(e, key)), "r"(0x4440 + pass));
  return digit;
#else
  return (uint)(radix_of(e, key) >> 8 * pass) % DIGITS;
#endif
}

#if FUSED
#include "radix_sort/gpu_fused.cl"
#else
#include "radix_sort/gpu_plan.cl"
#include "radix_sort/gpu_pass.cl"
#endif
#include "radix_sort/gpu_short.cl"

#define COPY_VECTOR(range)                                                                                             \
  if (whole && starts_vector(first) && range##_wide(e) && spare_##range##_wide(e)) {                                   \
    range##_t vector[VECTOR_WIDTH];                                                                                    \
    spare_##range##_load_vector(e, first + vector_start(0), vector);                                                   \
    range##_store_vector(e, first + vector_start(0), vector);                                                          \
  } else {                                                                                                             \
    for (uint k = ITEM; k < count; k += GROUP)                                                                         \
      range##_store(e, first + k, spare_##range##_load(e, first + k));                                                 \
  }

// The data is in the spares after an odd number of moves, and after `sort_short`, which has no plan.
GROUP_KERNEL copy_back(ENV_PARAMS global uchar *plans, global const Segment *table, uint slot_bits, ulong n,
                       ulong span, ulong copied_span) {
  OPEN_ENV;
  const Share s = own_share(table, slot_bits, n, copied_span);
  if (s.start == s.end || (plans && !in_spare_before(plan_of(plans, s, span)->moving, PASSES)))
    return;
  const ulong size = GROUP * VECTOR_WIDTH;
  const Steps steps = steps_of(s, copied_span, size);
  for (ulong first = steps.start; first < steps.end; first += steps.stride) {
    const uint count = span_length(first, size, steps.end);
    const bool whole = count == size;
    COPY_VECTOR(keys)
#if HAS_VALUES
    COPY_VECTOR(values)
#endif
  }
}

#if BYTES_ALONE

// The last digit whose keys start at or before `place`.
INLINE uint digit_at(global const index_t *starts, ulong place) {
  uint digit = 0;
  for (uint step = DIGITS / 2; step; step /= 2)
    digit += starts[digit + step] <= place ? step : 0;
  return digit;
}

// Bytes that are their own keys and carry no values can be written from their counts.
GROUP_KERNEL fill_bytes(ENV_PARAMS global Plan *plan, ulong n, ulong span) {
  OPEN_ENV;
  global const index_t *starts = plan->starts[0];
  const uint flip = digit_of(e, 0, 0);
  const ulong start = get_group_id(0) * span, end = plan->moving ? min(start + span, n) : start;
  ulong digit_end = 0;
  keys_t vector[VECTOR_WIDTH];
  for (ulong first = start + vector_start(0); first < end; first += GROUP * VECTOR_WIDTH) {
    if (first >= digit_end) {
      const uint digit = digit_at(starts, first);
      digit_end = digit + 1 < DIGITS ? min((ulong)starts[digit + 1], end) : end;
      UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) vector[k] = digit ^ flip;
    }
    if (first + VECTOR_WIDTH > digit_end)
      for (ulong i = first; i < min(first + VECTOR_WIDTH, end); i++)
        keys_store(e, i, digit_at(starts, i) ^ flip);
    else if (keys_wide(e) && span % VECTOR_WIDTH == 0)
      keys_store_vector(e, first, vector);
    else
      UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) keys_store(e, first + k, vector[k]);
  }
}

#endif
