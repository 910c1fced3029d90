// Few elements join a full list, so a batch is first compared with the list's last entry by vector instructions.

#include "chunk/chunk.cl"
#include "top_k_rows/common.cl"

#define BATCH CAPACITY
#define BOUNDED_BATCHES 128
#define EACH_LANE _Pragma("unroll 1") for (ulong j = 0; j < BATCH; j++)

typedef struct {
  in_t elements[CAPACITY];
  uint places[CAPACITY];
} List;

// The entry at `last` is dropped.
INLINE void insert(const Env *e, List *list, uint last, in_t x, uint place) {
  for (; last && less(e, x, list->elements[last - 1]); last--) {
    list->elements[last] = list->elements[last - 1];
    list->places[last] = list->places[last - 1];
  }
  list->elements[last] = x;
  list->places[last] = place;
}

INLINE void offer(bool whole, const Env *e, List *list, uint k, ulong first, uint place, ulong count) {
  const in_t last = list->elements[k - 1];
  in_t x[BATCH];
  uint joining = 0;
  _Pragma("unroll 1") for (ulong j = 0; j < (whole ? BATCH : count); j++) {
    x[j] = in_load(e, first + j);
    joining |= (uint)(bool)less(e, x[j], last) << j;
  }
  for (; joining; joining &= joining - 1) {
    const uint j = lowest_bit(joining);
    if (less(e, x[j], list->elements[k - 1]))
      insert(e, list, k - 1, x[j], place + j);
  }
}

// Filling a list from random elements takes many insertions, each a wrong guess of a branch. But the k-th of the
// best elements in each lane of the first batches is a bound that little more than `k` of those reach.
// Returns how many elements it has dealt with, which is none if too many tie with the bound.
INLINE uint fill_by_bound(const Env *e, List *list, uint k, Part part) {
  const uint length = min(part.length / BATCH, (uint)BOUNDED_BATCHES) * BATCH;
  in_t best[BATCH];
  EACH_LANE best[j] = in_load(e, part.first + j);
  for (ulong first = BATCH; first < length; first += BATCH) {
    for (int j = 0; j < BATCH; j += VECTOR_WIDTH)
      FETCH(in, part.first + length + first + j);
    EACH_LANE {
      const in_t next = in_load(e, part.first + first + j), held = best[j];
      best[j] = less(e, next, held) ? next : held;
    }
  }

  // The bound has the most lanes before it, among those with fewer than `k`.
  uint before[BATCH] = {0}, chosen = 0;
  _Pragma("unroll 1") for (int other = 0; other < BATCH; other++)
    EACH_LANE before[j] += (bool)less(e, best[other], best[j]);
  EACH_LANE chosen = max(chosen, before[j] < k ? before[j] * BATCH + (uint)j : 0);
  const in_t bound = best[chosen % BATCH];

  uint places[2 * BATCH + 1], count = 0;
  for (ulong first = 0; first < length && count <= BATCH; first += BATCH) {
    uint reaching = 0;
    EACH_LANE reaching |= (uint)!less(e, bound, in_load(e, part.first + first + j)) << j;
    do {
      UNROLL for (int turn = 0; turn < 2; turn++, reaching &= reaching - 1) {
        places[count] = first + lowest_bit(reaching);
        count += reaching != 0;
      }
    } while (reaching);
  }
  if (count < k || count > BATCH)
    return 0;

  // An element's entry is the number of elements that go before it. Spare lanes repeat the bound.
  EACH_LANE best[j] = bound, before[j] = 0;
  for (uint j = 0; j < count; j++)
    list->elements[j] = best[j] = in_load(e, part.first + (list->places[j] = places[j]));
  for (uint other = 0; other < count; other++) {
    const in_t y = best[other];
    EACH_LANE before[j] += (bool)less(e, y, best[j]) | (other < (uint)j & !less(e, best[j], y));
  }
  for (uint j = 0; j < count; j++) {
    list->elements[before[j] % BATCH] = best[j];
    list->places[before[j] % BATCH] = places[j];
  }
  return length;
}

GROUP_KERNEL top_k_chunks(ENV_PARAMS global const long *places, ulong lists, ulong n, uint span, ulong parts, uint k,
                          ulong each) {
  OPEN_ENV;
  const ulong end = min((CHUNK + 1) * each, lists);
  for (ulong number = CHUNK * each; number < end; number++) {
    const Part part = part_numbered(number, n, span, parts);
    List list;
    uint place = part.length >= 2 * BATCH ? fill_by_bound(e, &list, k, part) : 0;
    for (; place < k; place++)
      insert(e, &list, place, in_load(e, part.first + place), place);
    for (; place < part.length; place += BATCH) {
      for (int j = 0; j < BATCH; j += VECTOR_WIDTH)
        FETCH(in, part.first + place + j + PAGE_AHEAD);
      const bool whole = place + BATCH <= part.length;
      SPECIALISED(whole, offer(whole, e, &list, k, part.first + place, place, part.length - place))
    }
    for (uint j = 0; j < k; j++)
      store_entry(e, places, part, number * k + j, list.elements[j], list.places[j]);
  }
}
