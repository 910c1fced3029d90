// Inclusive or EXCLUSIVE scan of `in` by `op`. `init` is a one-element range, used if HAS_INIT; an exclusive
// scan always has one.
//
// Cores draw blocks of `span` elements in order. A core folds its block and posts the total, folds the totals
// of the blocks before, and scans the block from its cache while it fetches its next. If a total is late the
// core folds that block itself, so no core depends on another's progress.

#include "chunk/chunk.cl"
#include "chunk/fold.cl"
#include "chunk/streams.cl"
#include "group/clear.cl"

// Elements between two additions to the cascade, where rounding matters.
#define CASCADE_STEP (16 * VECTOR_WIDTH)

// Scans one element at a time from `carry`, which the very first element may lack.
INLINE item_t scan_singly(const Env *e, ulong start, ulong end, item_t carry) {
  for (ulong i = start; i < end; i++) {
    const item_t next = HAS_INIT || i ? op(e, carry, in_load(e, i)) : in_load(e, i);
    out_store(e, i, EXCLUSIVE ? carry : next);
    carry = next;
  }
  return carry;
}

// Scans the vector at `i` from `carry`. Returns the next carry, or with INEXACT the vector's own total: a vector is
// then summed apart from the carry, which both rounds less and lets neighbouring vectors overlap in the core.
INLINE item_t scan_vector(const Env *e, ulong i, ulong ahead, item_t carry, bool wide) {
  FETCH(in, i + ahead);
  item_t x[VECTOR_WIDTH], y[VECTOR_WIDTH];
  UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) x[k] = in_load(e, i + k);

  if (!INEXACT)
    x[0] = op(e, carry, x[0]);
  UNROLL for (int k = 1; k < VECTOR_WIDTH; k++) x[k] = op(e, x[k - 1], x[k]);
  UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) {
    if (EXCLUSIVE && k == 0)
      y[k] = carry;
    else
      y[k] = INEXACT ? op(e, carry, x[k - EXCLUSIVE]) : x[k - EXCLUSIVE];
  }

  if (wide)
    out_store_vector(e, i, y);
  else
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) out_store(e, i + k, y[k]);
  return x[VECTOR_WIDTH - 1];
}

#if SMALL_SUM_BYTES

// One at a time, integers of up to 4 bytes are summed more slowly than memory moves them.
#if SMALL_SUM_BYTES == 1
typedef uchar16 lanes_t;
#elif SMALL_SUM_BYTES == 2
typedef ushort16 lanes_t;
#else
typedef uint16 lanes_t;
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
INLINE item_t scan_batch(const Env *e, ulong first, ulong ahead, item_t carry, bool wide) {
  union {
    item_t each[BATCH];
    lanes_t lanes[BATCH / 16];
  } x;
  _Pragma("unroll 1") for (ulong k = 0; k < BATCH; k++) x.each[k] = in_load(e, first + k);
  lanes_t before = (lanes_t)carry;
  _Pragma("unroll 1") for (int k = 0; k < BATCH / 16; k++) {
    FETCH(in, first + ahead + 16 * k);
    const lanes_t sums = running_sums(x.lanes[k]);
    x.lanes[k] = before + (EXCLUSIVE ? sums - x.lanes[k] : sums);
    before += sums.sf;
  }
  if (wide)
    UNROLL for (ulong k = 0; k < BATCH; k += VECTOR_WIDTH) out_store_vector(e, first + k, x.each + k);
  else
    _Pragma("unroll 1") for (ulong k = 0; k < BATCH; k++) out_store(e, first + k, x.each[k]);
  return before.s0;
}

#endif

// Scans whole vectors, and returns the carry after them. Fetches the elements that lie `ahead` of each.
INLINE item_t scan_vectors(bool wide, const Env *e, ulong start, ulong end, ulong ahead, item_t prefix) {
  item_t carry = prefix;
#if INEXACT
  Cascade steps;
  cascade_clear(&steps);
  for (ulong first = start; first < end; first += CASCADE_STEP) {
    const ulong stop = min(first + CASCADE_STEP, end);
    item_t total = scan_vector(e, first, ahead, carry, wide);
    for (ulong i = first + VECTOR_WIDTH; i < stop; i += VECTOR_WIDTH)
      total = op(e, total, scan_vector(e, i, ahead, op(e, carry, total), wide));
    cascade_add(e, &steps, total);
    carry = op(e, prefix, cascade_total(e, &steps));
  }
#else
#if SMALL_SUM_BYTES
  for (; start + BATCH <= end; start += BATCH)
    carry = scan_batch(e, start, ahead, carry, wide);
#endif
  for (ulong i = start; i < end; i += VECTOR_WIDTH)
    carry = scan_vector(e, i, ahead, carry, wide);
#endif
  return carry;
}

INLINE void scan_block(const Env *e, ulong start, ulong end, ulong ahead, const Cascade *before) {
  item_t carry = init_load(e, 0);
  if (start)
    carry = HAS_INIT ? op(e, carry, cascade_total(e, before)) : cascade_total(e, before);
  ulong first = start || HAS_INIT ? start : min((ulong)VECTOR_WIDTH, end);
  // Where rounding matters, vectors must start at the same places wherever `out` lies.
  const bool wide = INEXACT ? out_wide(e) : find_first_vector(e, &first, end);
  const ulong last = end - (end - first) % VECTOR_WIDTH;
  carry = scan_singly(e, start, first, carry);
  SPECIALISED(wide, carry = scan_vectors(wide, e, first, last, ahead, carry))
  scan_singly(e, last, end, carry);
}

// One copy of this code builds sooner, and gives the same bits whichever core folds a block.
OUT_OF_LINE void fold_block(const Env *e, ulong block, ulong span, item_t *total) {
  *total = fold_span(e, block * span, (block + 1) * span);
}

// Other cores see a block's total, then its flag, then its output.
INLINE void order_memory(void) {
#if HOST_COMPILER
  __sync_synchronize();
#endif
}

// `status` is the counter of tickets and then, for each block, a flag that says its total is posted.
typedef volatile global uint *BlockStatus;

INLINE void post_total(const Env *e, BlockStatus status, global item_t *totals, ulong block, ulong span) {
  item_t total;
  fold_block(e, block, span, &total);
  totals[block] = total;
  order_memory();
  status[1 + block] = true;
  order_memory();
}

INLINE item_t posted_total(const Env *e, BlockStatus status, global const item_t *totals, ulong block, ulong span) {
  for (int look = 0; look < PATIENCE && !status[1 + block]; look++)
    ;
  if (!status[1 + block]) {
    item_t total;
    fold_block(e, block, span, &total);
    order_memory();
    // `out` may be `in`. Until the flag is up, none of the block has been overwritten.
    if (!status[1 + block])
      return total;
  }
  order_memory();
  return totals[block];
}

// Posts every block's total ahead of `scan`, where a core must not fold a block that another may be overwriting.
// It takes the place of the launch that clears the status.
GROUP_KERNEL post_totals(ENV_PARAMS global uint *status, global item_t *totals, ulong span) {
  OPEN_ENV;
  post_total(e, status, totals, CHUNK, span);
  if (CHUNK == 0)
    status[0] = 0;
}

// A lone block needs no status, and the last block's total is never needed.
GROUP_KERNEL scan(ENV_PARAMS global uint *status, global item_t *totals, ulong n, ulong span) {
  OPEN_ENV;
  Cascade before;
  cascade_clear(&before);
  for (ulong block = status ? atomic_inc(status) : 0, next; block * span < n; block = next) {
    const ulong start = block * span, end = min(start + span, n);
    if (end < n && !status[1 + block])
      post_total(e, status, totals, block, span);
    while (before.count < block)
      cascade_add(e, &before, posted_total(e, status, totals, before.count, span));
    next = status ? atomic_inc(status) : 1;
    scan_block(e, start, end, next * span < n ? next * span - start : 0, &before);
  }
  end_streams();
}

#include "associativity/whole.cl"
