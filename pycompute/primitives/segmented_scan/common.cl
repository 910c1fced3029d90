// Inclusive or EXCLUSIVE scan of `in` by `op`, afresh between each two `offsets`. With HAS_INIT, `init` comes before
// each segment. An element outside all segments is copied, and `op` never sees it. If `faults` counts any bad offset,
// nothing is written.

// The fold of consecutive elements since the last head, which is the start of a segment (Blelloch, 1990).
typedef struct {
  in_t value;
  uint has_head;
} item_t;

INLINE item_t combine(const Env *e, item_t earlier, item_t later) {
  if (!later.has_head) {
    later.value = op(e, earlier.value, later.value);
    later.has_head = earlier.has_head;
  }
  return later;
}

INLINE ulong offset_at(const Env *e, ulong k) { return offsets_load(e, k); }

// The first element of a segment, as its fold starts.
INLINE in_t opened(const Env *e, in_t x) { return HAS_INIT ? op(e, init_load(e, 0), x) : x; }

// `firsts[k]` gets the number of offsets that lie before span k.
kernel void locate(ENV_PARAMS global ulong *firsts, ulong spans, ulong span, ulong offset_count) {
  OPEN_ENV;
  const ulong k = get_global_id(0);
  if (k > spans)
    return;
  ulong low = 0, high = offset_count;
  while (low < high) {
    const ulong middle = (low + high) / 2;
    if (offset_at(e, middle) < k * span)
      low = middle + 1;
    else
      high = middle;
  }
  firsts[k] = low;
}

#include "segmented_reduce/operator_check.cl"
