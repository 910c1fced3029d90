// Inclusive or EXCLUSIVE scan of `in` by `op`: fold each chunk but the last, then scan each from what
// precedes it. `init` is a one-element range, used if HAS_INIT; an exclusive scan always has one.

#include "chunks/chunk.cl"
#include "chunks/fold.cl"

// Elements between two additions to the cascade, where rounding matters.
#define SCAN_BLOCK (16 * RUN)

GROUP_KERNEL total_chunks(ENV_PARAMS global item_t *totals, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  totals[CHUNK] = fold_span(e, start, end);
}

// Scans one element at a time from `carry`, which the very first element may lack.
INLINE item_t scan_singly(const Env *e, ulong start, ulong end, item_t carry) {
  for (ulong i = start; i < end; i++) {
    const item_t next = HAS_INIT || i ? op(e, carry, in_load(e, i)) : in_load(e, i);
    out_store(e, i, EXCLUSIVE ? carry : next);
    carry = next;
  }
  return carry;
}

// Scans the run at `i` from `carry`. Returns the next carry, or with INEXACT the run's own total: a run is
// then summed apart from the carry, which both rounds less and lets neighbouring runs overlap in the core.
INLINE item_t scan_run(const Env *e, ulong i, item_t carry, bool wide) {
  item_t x[RUN], y[RUN];
  if (wide)
    in_load_run(e, i, x);
  else
    UNROLL for (int k = 0; k < RUN; k++) x[k] = in_load(e, i + k);

  if (!INEXACT)
    x[0] = op(e, carry, x[0]);
  UNROLL for (int k = 1; k < RUN; k++) x[k] = op(e, x[k - 1], x[k]);
  UNROLL for (int k = 0; k < RUN; k++) {
    if (EXCLUSIVE && k == 0)
      y[k] = carry;
    else
      y[k] = INEXACT ? op(e, carry, x[k - EXCLUSIVE]) : x[k - EXCLUSIVE];
  }

  if (wide)
    out_store_run(e, i, y);
  else
    UNROLL for (int k = 0; k < RUN; k++) out_store(e, i + k, y[k]);
  return x[RUN - 1];
}

#if SMALL_SUM_BYTES

// One at a time, integers of 1 or 2 bytes are summed more slowly than memory moves them.
#if SMALL_SUM_BYTES == 1
typedef uchar16 lanes_t;
#else
typedef ushort16 lanes_t;
#endif

#define BATCH 128

INLINE lanes_t running_sums(lanes_t x) {
  const lanes_t zero = 0;
  x += (lanes_t)(zero.s0, x.s012, x.s3456, x.s789abcde);
  x += (lanes_t)(zero.s01, x.s01, x.s2345, x.s6789abcd);
  x += (lanes_t)(zero.s0123, x.s0123, x.s456789ab);
  return x + (lanes_t)(zero.lo, x.lo);
}

// The loops stay rolled, since compilers take vectors of small elements apart otherwise.
INLINE item_t scan_batch(const Env *e, ulong first, item_t carry, bool wide) {
  union {
    item_t each[BATCH];
    lanes_t lanes[BATCH / 16];
  } x;
  _Pragma("unroll 1") for (ulong k = 0; k < BATCH; k++) x.each[k] = in_load(e, first + k);
  lanes_t before = (lanes_t)carry;
  _Pragma("unroll 1") for (int k = 0; k < BATCH / 16; k++) {
    const lanes_t sums = running_sums(x.lanes[k]);
    x.lanes[k] = before + (EXCLUSIVE ? sums - x.lanes[k] : sums);
    before += sums.sf;
  }
  if (wide)
    UNROLL for (ulong k = 0; k < BATCH; k += RUN) out_store_run(e, first + k, x.each + k);
  else
    _Pragma("unroll 1") for (ulong k = 0; k < BATCH; k++) out_store(e, first + k, x.each[k]);
  return before.s0;
}

#endif

// Scans whole runs, and returns the carry after them.
INLINE item_t scan_runs(bool wide, const Env *e, ulong start, ulong end, item_t prefix) {
  item_t carry = prefix;
#if INEXACT
  Cascade blocks;
  cascade_clear(&blocks);
  for (ulong first = start; first < end; first += SCAN_BLOCK) {
    const ulong stop = min(first + SCAN_BLOCK, end);
    item_t block = scan_run(e, first, carry, wide);
    for (ulong i = first + RUN; i < stop; i += RUN)
      block = op(e, block, scan_run(e, i, op(e, carry, block), wide));
    cascade_add(e, &blocks, block);
    carry = op(e, prefix, cascade_total(e, &blocks));
  }
#else
#if SMALL_SUM_BYTES
  for (; start + BATCH <= end; start += BATCH)
    carry = scan_batch(e, start, carry, wide);
#endif
  for (ulong i = start; i < end; i += RUN)
    carry = scan_run(e, i, carry, wide);
#endif
  return carry;
}

GROUP_KERNEL scan(ENV_PARAMS global const item_t *totals, ulong n, ulong span) {
  OPEN_ENV;
  OPEN_CHUNK;
  item_t carry = init_load(e, 0);
  ulong first = start;
  if (CHUNK) {
    const item_t before = fold_totals(e, totals, CHUNK);
    carry = HAS_INIT ? op(e, carry, before) : before;
  } else if (!HAS_INIT) {
    first = min((ulong)RUN, end);
    carry = scan_singly(e, 0, first, carry);
  }
  const ulong last = end - (end - first) % RUN;
  const bool wide = in_wide(e) && out_wide(e);
  SPECIALISED(wide, carry = scan_runs(wide, e, first, last, carry))
  scan_singly(e, last, end, carry);
  end_streams();
}
