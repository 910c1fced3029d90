// A work-item's list is CAPACITY entries in registers, of which the first `k` are written.

#include "top_k_rows/common.cl"

#define BATCH (VECTOR_WIDTH < 8 ? 8 : VECTOR_WIDTH)

typedef struct {
  in_t elements[CAPACITY];
  uint places[CAPACITY];
} List;

// The list has an entry for each earlier place, until it is `full`. Every index is a constant.
INLINE void insert(bool full, const Env *e, List *list, in_t x, uint place) {
  bool before = (!full && place < CAPACITY) || less(e, x, list->elements[CAPACITY - 1]);
  if (!before)
    return;
  UNROLL for (int j = CAPACITY - 1; j >= 0; j--) {
    // Entries are read first, since a choice between two of them would become a computed index.
    const int earlier = j ? j - 1 : 0;
    const in_t own = list->elements[j], other = list->elements[earlier];
    const uint own_place = list->places[j], other_place = list->places[earlier];
    const bool shifts = j && ((!full && earlier >= place) || less(e, x, other));
    list->elements[j] = shifts ? other : before ? x : own;
    list->places[j] = shifts ? other_place : before ? place : own_place;
    before = shifts;
  }
}

GROUP_KERNEL top_k_rows(ENV_PARAMS global const long *places, ulong lists, ulong n, uint span, ulong parts, uint k) {
  OPEN_ENV;
  const ulong number = get_global_id(0);
  if (number >= lists)
    return;
  const Part part = part_numbered(number, n, span, parts);
  const bool wide = in_wide(e);
  List list;
  uint place = 0;
  // Single elements fill the list and reach an aligned vector, and later take the remainder.
  _Pragma("unroll 1") while (place < part.length) {
    if (place < CAPACITY || !wide || (part.first + place) % VECTOR_WIDTH || place + BATCH > part.length) {
      insert(false, e, &list, in_load(e, part.first + place), place);
      place++;
      continue;
    }
    _Pragma("unroll 1") for (; place + BATCH <= part.length; place += BATCH) {
      in_t x[BATCH];
      UNROLL for (int j = 0; j < BATCH; j += VECTOR_WIDTH) in_load_vector(e, part.first + place + j, x + j);
      UNROLL for (int j = 0; j < BATCH; j++) insert(true, e, &list, x[j], place + j);
    }
  }
  UNROLL for (int j = 0; j < CAPACITY; j++) if (j < k)
    store_entry(e, places, part, number * k + j, list.elements[j], list.places[j]);
}
