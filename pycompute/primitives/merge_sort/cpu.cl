// Stable merge sort of `keys` by `less`. Each chunk is a tile of merging/pieces.cl.

#include "chunk/chunk.cl"
#include "merging/pieces.cl"
#include "chunk/merge_runs.cl"

#if RADIX

// A piece whose key is a number or a time needs no comparisons.
#include "radix_sort/key.cl"
#include "radix_sort/cpu_segment.cl"
#if BARE_BYTES
#include "merge_sort/cpu_count_bytes.cl"
#endif

INLINE void sort_piece(const Env *e, ulong start, ulong end, bool to_spare) {
#if BARE_BYTES
  if (end - start >= FEWEST_COUNTED)
    sort_by_counts(e, start, end);
  else
#endif
  if (end - start <= RANKED_LIMIT || !in_order(e, start, end))
    sort_segment(e, start, end, false);
  for (ulong i = start; to_spare && i < end; i++)
    spare_keys_store(e, i, keys_load(e, i));
}

#else

#define FIRST_RUN 4
// Up to this length, two runs are merged from both ends instead of in lanes.
#define SHORT_RUN 256
#define CACHED_BYTES (1 << 17)

// Odd-even transposition sorts the first runs with no branch.
INLINE void sort_first_run(const Env *e, ulong start, uint count, bool to_spare) {
  element_t run[FIRST_RUN];
  UNROLL for (int k = 0; k < FIRST_RUN; k++) if (k < count) run[k] = keys_load(e, start + k);
  UNROLL for (int round = 0; round < FIRST_RUN; round++) {
    UNROLL for (int k = 1; k < FIRST_RUN; k++) if ((k + round) % 2 && k < count) {
      const element_t earlier = run[k - 1], later = run[k];
      const bool swapped = less(e, later, earlier);
      run[k - 1] = choose(swapped, earlier, later);
      run[k] = choose(swapped, later, earlier);
    }
  }
  UNROLL for (int k = 0; k < FIRST_RUN; k++) if (k < count) range_put(e, !to_spare, start + k, run[k]);
}

// Neither end can run out within half of the output, so no step checks that. Returns whether the ends met, as they
// do if `less` is an order.
INLINE bool merge_equal_runs(bool from_spare, const Env *e, ulong start, ulong width) {
  const ulong middle = start + width;
  range_runs front = {start, middle, middle, middle + width};
  range_cut back = {front.x_end - 1, front.y_end - 1};
  for (ulong place = back.y; place >= middle; place--) {
    merge_step(e, from_spare, &front, middle);
    const element_t x = range_at(e, from_spare, false, back.x), y = range_at(e, from_spare, true, back.y);
    const bool x_last = less(e, y, x);
    range_put(e, from_spare, place, choose(x_last, y, x));
    back.x -= x_last;
    back.y -= !x_last;
  }
  return !CHECKS_CUTS || front.x == back.x + 1;
}

INLINE void merge_level(bool from_spare, const Env *e, ulong start, ulong end, ulong width) {
  while (width <= SHORT_RUN && start + 2 * width <= end && merge_equal_runs(from_spare, e, start, width))
    start += 2 * width;
  for (; start < end; start += 2 * width) {
    const ulong middle = min(start + width, end);
    const range_runs runs = {start, middle, middle, min(middle + width, end)};
    merge_span(from_spare, e, runs, middle);
  }
}

// Block by block, and a level as soon as its runs are ready, so that most levels stay in the cache.
INLINE void sort_piece(const Env *e, ulong start, ulong end, bool to_spare) {
  const uint levels = 64 - clz((end - start - 1) / FIRST_RUN);
  const ulong block = 1ul << (63 - clz(CACHED_BYTES / (ulong)sizeof(element_t)));
  const bool starts_in_spare = to_spare != levels % 2;
  for (ulong first = start; first < end; first += block) {
    const ulong stop = min(first + block, end);
    ulong i = first;
    for (; i + FIRST_RUN <= stop; i += FIRST_RUN)
      sort_first_run(e, i, FIRST_RUN, starts_in_spare);
    sort_first_run(e, i, stop - i, starts_in_spare);
    for (uint level = 0; level < levels; level++) {
      const ulong width = (ulong)FIRST_RUN << level, into_pair = (first - start) & (2 * width - 1);
      if (stop < end && into_pair + block < 2 * width)
        break;
      const bool from_spare = starts_in_spare != level % 2;
      SPECIALISED(from_spare, merge_level(from_spare, e, first - into_pair, stop, width))
    }
  }
}

#endif

GROUP_KERNEL sort_tiles(ENV_PARAMS global Plan *plan, ulong n, ulong span, global const long *faults,
                        ulong offset_count) {
  OPEN_ENV;
  OPEN_CHUNK;
#if SEGMENTED
  const ulong usable = usable_offsets(faults, offset_count);
  global const Head *head = head_of(plan, CHUNK);
  for (ulong offset = head[0].next_offset; offset <= head[1].next_offset; offset++) {
    const Segment segment = segment_before(e, offset, usable);
    const ulong first = max(segment.start, start), stop = min(segment.end, end);
    const bool inside = start <= segment.start && segment.end <= end;
    if (first < stop && !is_long(segment, plan->slot_bits))
      sort_piece(e, first, stop, !inside && passes_of(segment, span) % 2);
  }
#else
  sort_piece(e, start, end, passes_of(outer_segment(plan, n, span, CHUNK, false), span) % 2);
#endif
}

GROUP_KERNEL merge_chunks(ENV_PARAMS global Plan *plan, ulong n, ulong span, uint pass) {
  OPEN_ENV;
  for (int last = 0; last <= SEGMENTED; last++) {
    Piece piece;
    if (find_piece(outer_segment(plan, n, span, CHUNK, last), span, CHUNK, pass, &piece)) {
      const bool from_spare = piece.from_spare;
      const range_runs part = chunk_of(e, from_spare, piece.runs, span, piece.first);
      SPECIALISED(from_spare, merge_span(from_spare, e, part, piece.runs.y))
    }
  }
}
