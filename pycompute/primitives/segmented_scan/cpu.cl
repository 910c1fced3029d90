// Reduce-then-scan, of which the first step reads only the segments that leave their block.

#include "chunk/chunk.cl"
#include "segmented_scan/common.cl"

GROUP_KERNEL fold_tails(ENV_PARAMS global item_t *totals, ulong n, ulong span, global const ulong *firsts,
                        ulong offset_count) {
  OPEN_ENV;
  OPEN_CHUNK;
  const ulong next = firsts[CHUNK + 1];
  item_t tail;
  tail.value = init_load(e, 0);
  tail.has_head = true;
  if (!faults_load(e, 0) && 0 < next && next < offset_count && offset_at(e, next) > end) {
    tail.has_head = firsts[CHUNK] < next;
    const ulong first = max(offset_at(e, next - 1), start);
    in_t total = tail.has_head ? opened(e, in_load(e, first)) : in_load(e, first);
    for (ulong i = first + 1; i < end; i++)
      total = op(e, total, in_load(e, i));
    tail.value = total;
  }
  totals[CHUNK] = tail;
}

GROUP_KERNEL scan_tails(ENV_PARAMS global item_t *totals, ulong count) {
  OPEN_ENV;
  for (ulong k = 1; k < count; k++)
    totals[k] = combine(e, totals[k - 1], totals[k]);
}

// `before` is `init` for a segment's first part, and else the fold of its earlier parts.
INLINE void scan_part(bool has_head, const Env *e, ulong start, ulong end, in_t before) {
  in_t total = has_head ? opened(e, in_load(e, start)) : in_load(e, start), previous = before;
  for (ulong i = start;;) {
    const in_t here = has_head ? total : op(e, before, total);
    out_store(e, i, EXCLUSIVE ? previous : here);
    if (++i == end)
      return;
    previous = here;
    total = op(e, total, in_load(e, i));
  }
}

GROUP_KERNEL scan(ENV_PARAMS global const item_t *totals, ulong n, ulong span, global const ulong *firsts,
                  ulong offset_count) {
  OPEN_ENV;
  OPEN_CHUNK;
  if (faults_load(e, 0))
    return;
  const ulong low = firsts[CHUNK], high = firsts[CHUNK + 1];
  for (ulong k = low, first = start; k <= high; k++) {
    const ulong stop = k < high ? offset_at(e, k) : end;
    if (k == 0 || k == offset_count)
      for (ulong i = first; i < stop; i++)
        out_store(e, i, in_load(e, i));
    else if (first < stop && k > low)
      scan_part(true, e, first, stop, init_load(e, 0));
    else if (first < stop)
      scan_part(false, e, first, stop, totals[CHUNK - 1].value);
    first = stop;
  }
}
