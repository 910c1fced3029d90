// Moves the key of a given rank to its place, in place, with the others on its two sides.
//
// A round splits the part that holds the rank at a pivot, which a sample puts just beyond the rank, so that the
// side that is left to split is small. Each core splits a chunk, and then they exchange what is still on the
// wrong side. One core does the last rounds.

#include "chunk/chunk.cl"
#include "chunk/marks.cl"
#include "radix_sort/key.cl"
#include "chunk/bisect.cl"

// After this many rounds the pivot is the middle of the keys' range instead, which needs at most KEY_BITS more.
#define SAMPLED_ROUNDS 24

// The keys from `start` to `end` include the rank, and lie from `low` to `high`.
typedef struct {
  ulong start, end, low, high;
  ulong pivot;    // the greatest radix of the left side
  ulong boundary; // where the right side starts, once the round is over
} Part;

typedef struct {
  Part part;
  ulong sample[SAMPLES];
} Plan;

INLINE radix_t radix_at(const Env *e, ulong i) { return radix_of(e, keys_load(e, i)); }

INLINE bool is_settled(Part part) { return part.low == part.high || part.end - part.start == 1; }

INLINE Part whole(ulong n) { return (Part){0, n, 0, ALL_BITS, 0, 0}; }

INLINE Part narrowed(Part part, ulong rank) {
  if (is_settled(part))
    return part;
  if (rank < part.boundary)
    return (Part){part.start, part.boundary, part.low, part.pivot, 0, 0};
  return (Part){part.boundary, part.end, part.pivot + 1, part.high, 0, 0};
}

// Both sides of the pivot have a narrower span of keys than the part, so every round makes progress.
INLINE radix_t sampled_pivot(const Env *e, global Plan *plan, Part part, ulong rank) {
  global radix_t *sample = (global radix_t *)plan->sample;
  const ulong length = part.end - part.start;
  const uint count = min(length, (ulong)SAMPLES);
  for (ulong k = 0; k < count; k++)
    sample[k] = radix_at(e, part.start + (count == length ? k : sample_place(k, length)));
  const uint middle = (rank - part.start) * count / length, nearer_end = min(middle, count - 1 - middle);
  // About three standard deviations.
  const uint margin = count == length ? 0 : 2 + 2 * sqrt((float)nearer_end);
  if (middle == nearer_end)
    return min(radix_of_rank(sample, count, middle + margin), (radix_t)(part.high - 1));
  return max(radix_of_rank(sample, count, middle - margin), (radix_t)(part.low + 1)) - 1;
}

INLINE void swap(const Env *e, ulong i, ulong j) {
  const keys_t held = keys_load(e, i);
  keys_store(e, i, keys_load(e, j));
  keys_store(e, j, held);
}

// The keys of one batch that belong to the other side, by their offsets from `first` in rising order.
typedef struct {
  ulong first, count;
  uchar offsets[LISTED];
} Misplaced;

INLINE void find_misplaced(const Env *e, Misplaced *misplaced, ulong first, uint count, radix_t pivot, bool on_left) {
#if ADDRESSABLE
  const ulong ahead = first + (on_left ? PAGE_AHEAD : -PAGE_AHEAD);
  for (int k = 0; k < LISTED; k += VECTOR_WIDTH)
    PREFETCH(keys_address(e, ahead + k), true);
#endif
  uchar *next = misplaced->offsets;
  LIST_OFFSETS(next, count, (radix_at(e, first + offset) > pivot) == on_left);
  misplaced->first = first;
  misplaced->count = next - misplaced->offsets;
}

// Works inwards from both ends, and returns where the right side starts.
INLINE ulong split_span(const Env *e, ulong start, ulong end, radix_t pivot) {
  Misplaced left, right;
  left.count = right.count = 0;
  while (start < end) {
    const uint count = span_length(start, LISTED, end);
    if (left.count) {
      end -= count;
      find_misplaced(e, &right, end, count, pivot, false);
    } else {
      find_misplaced(e, &left, start, count, pivot, true);
      start += count;
    }
    const ulong pairs = min(left.count, right.count);
    left.count -= pairs;
    right.count -= pairs;
    // Copies stay in registers, whatever the swaps store to.
    const ulong left_first = left.first, right_first = right.first;
    const uchar *left_offsets = left.offsets + left.count, *right_offsets = right.offsets + right.count;
    _Pragma("unroll 4") for (ulong k = 0; k < pairs; k++)
      swap(e, left_first + left_offsets[k], right_first + right_offsets[k]);
  }
  while (left.count)
    swap(e, left.first + left.offsets[--left.count], --start);
  for (ulong k = 0; k < right.count; k++)
    swap(e, right.first + right.offsets[k], start++);
  return start;
}

INLINE ulong share_start(ulong length, ulong chunk) {
  return min(chunk * DIVIDE_UP(length, get_global_size(0)), length);
}

INLINE ulong chunk_start(Part part, uint chunk) {
  return part.start + share_start(part.end - part.start, chunk);
}

GROUP_KERNEL choose_pivot(ENV_PARAMS global Plan *plan, ulong n, ulong rank, uint round) {
  OPEN_ENV;
  Part part = round ? narrowed(plan->part, rank) : whole(n);
  if (!is_settled(part))
    part.pivot = sampled_pivot(e, plan, part, rank);
  plan->part = part;
}

GROUP_KERNEL split_chunks(ENV_PARAMS global const Plan *plan, global ulong *boundaries) {
  OPEN_ENV;
  const Part part = plan->part;
  if (!is_settled(part))
    boundaries[CHUNK] = split_span(e, chunk_start(part, CHUNK), chunk_start(part, CHUNK + 1), part.pivot);
}

// A walk over the keys that the chunks' splits left on the wrong side of the part's boundary.
typedef struct {
  ulong place, stop;
  uint chunk;
} Walk;

// Passes over `steps` such keys, and stops at one.
INLINE void advance(Walk *walk, ulong steps, global const ulong *boundaries, Part part, bool on_left) {
  while (steps >= walk->stop - walk->place) {
    steps -= walk->stop - walk->place;
    const uint chunk = walk->chunk++;
    const ulong own = boundaries[chunk];
    walk->place = on_left ? own : max(chunk_start(part, chunk), part.boundary);
    walk->stop = max(walk->place, on_left ? min(chunk_start(part, chunk + 1), part.boundary) : own);
  }
  walk->place += steps;
}

GROUP_KERNEL exchange(ENV_PARAMS global Plan *plan, global const ulong *boundaries) {
  OPEN_ENV;
  // One core stores the boundary meanwhile, so it is not read.
  Part part = {plan->part.start, plan->part.end, plan->part.low, plan->part.high, 0, plan->part.start};
  if (is_settled(part))
    return;
  const uint chunks = get_global_size(0);
  for (uint chunk = 0; chunk < chunks; chunk++)
    part.boundary += boundaries[chunk] - chunk_start(part, chunk);
  if (CHUNK == 0)
    plan->part.boundary = part.boundary;
  ulong misplaced = 0;
  for (uint chunk = 0; chunk < chunks; chunk++)
    misplaced += sub_sat(boundaries[chunk], max(chunk_start(part, chunk), part.boundary));

  Walk left = {0, 0, 0}, right = left;
  ulong steps = share_start(misplaced, CHUNK);
  for (ulong rest = share_start(misplaced, CHUNK + 1) - steps; rest; rest -= steps) {
    advance(&left, steps, boundaries, part, true);
    advance(&right, steps, boundaries, part, false);
    steps = min(rest, min(left.stop - left.place, right.stop - right.place));
    for (ulong k = 0; k < steps; k++)
      swap(e, left.place + k, right.place + k);
  }
}

GROUP_KERNEL finish(ENV_PARAMS global Plan *plan, ulong n, ulong rank, uint round) {
  OPEN_ENV;
  for (Part part = round ? narrowed(plan->part, rank) : whole(n); !is_settled(part); round++) {
    const ulong halfway = part.low + (part.high - part.low) / 2;
    part.pivot = round < SAMPLED_ROUNDS ? sampled_pivot(e, plan, part, rank) : halfway;
    part.boundary = split_span(e, part.start, part.end, part.pivot);
    part = narrowed(part, rank);
  }
}
