// Each work-group folds `span` consecutive elements; then one work-group folds the spans' totals.
// COMMUTES says that `op` may be reordered. `init` is a one-element range, used if HAS_INIT.
// NARROW_TERMS says that it sums integers of 1 or 2 bytes, so that a work-item's share fits 32 bits.

typedef in_t item_t;
#define combine op

#include "group/tile_scan.cl"
#include "group/span_totals.cl"
#include "group/vector_totals.cl"

INLINE void finish(const Env *e, item_t total) {
  if (ITEM == 0)
    out_store(e, 0, HAS_INIT ? op(e, init_load(e, 0), total) : total);
}

#if COMMUTES

typedef GroupScan Shared;

// Folds this work-item's vectors of a tile. It must have at least one element there.
INLINE item_t fold_share(bool whole, const Env *e, ulong first, uint count) {
  item_t x[ROWS][VECTOR_WIDTH];
  LOAD_TILE(in, x, first, count, whole)
#if NARROW_TERMS
  int total = 0;
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++)
    if (whole || vector_start(k / VECTOR_WIDTH) + k % VECTOR_WIDTH < count)
      total += (int)x[k / VECTOR_WIDTH][k % VECTOR_WIDTH];
#else
  item_t total;
  UNROLL for (int row = 0; row < ROWS; row++) if (whole || vector_start(row) < count) {
    const item_t folded = fold_vector(whole, e, x[row], row, count);
    total = row ? op(e, total, folded) : folded;
  }
#endif
  return total;
}

INLINE item_t fold_span(const Env *e, local Shared *m, ulong start, ulong end) {
  item_t total, share, unused;
  for (ulong first = start; first + vector_start(0) < end; first += TILE) {
    const uint count = span_length(first, TILE, end);
    const bool whole = count == TILE && in_wide(e);
    SPECIALISED(whole, share = fold_share(whole, e, first, count))
    total = first == start ? share : op(e, total, share);
  }
  return group_scan(e, m, total, DIVIDE_UP(span_length(start, GROUP * VECTOR_WIDTH, end), VECTOR_WIDTH), &unused);
}

#else

typedef TileScan Shared;

INLINE item_t fold_span(const Env *e, local Shared *m, ulong start, ulong end) {
  item_t total, unused;
  for (ulong first = start; first < end; first += TILE) {
    const uint count = span_length(first, TILE, end);
    item_t x[ROWS][VECTOR_WIDTH];
    const bool whole = count == TILE && in_wide(e);
    SPECIALISED(whole, total_vectors(whole, e, m, x, first, count))
    const item_t tile = fold_vectors(e, m, DIVIDE_UP(count, VECTOR_WIDTH), &unused);
    total = first == start ? tile : op(e, total, tile);
  }
  return total;
}

#endif

#if PTX

// The last work-group to start also folds all the totals, which spares a launch. Totals lie in the order of
// their spans, so floats get the same bits whichever work-group that is.
GROUP_KERNEL reduce(ENV_PARAMS global void *state, ulong n, ulong span) {
  OPEN_ENV;
  local Shared m;
  local GroupScan scan;
  local Ticket shared_ticket;
  const ulong start = get_group_id(0) * span, requested = ITEM == 0 && span < n ? request_ticket(state) : 0;
  item_t total = fold_span(e, &m, start, min(start + span, n));
  if (span < n) {
    const Ticket ticket = share_ticket(&shared_ticket, state, requested);
    if (ITEM == 0)
      publish(slots_of(state) + get_group_id(0), ticket.tag, total);
    if (ticket.number != get_num_groups(0) - 1)
      return;
    total = fold_totals(e, &scan, state, ticket.tag, 0, get_num_groups(0));
  }
  finish(e, total);
}

#else

GROUP_KERNEL reduce(ENV_PARAMS global void *state, ulong n, ulong span) {
  OPEN_ENV;
  local Shared m;
  const ulong start = get_group_id(0) * span;
  const item_t total = fold_span(e, &m, start, min(start + span, n));
  if (span >= n)
    finish(e, total);
  else if (ITEM == 0)
    ((global item_t *)state)[get_group_id(0)] = total;
}

GROUP_KERNEL reduce_totals(ENV_PARAMS global void *state, uint count) {
  OPEN_ENV;
  local GroupScan m;
  finish(e, fold_totals(e, &m, state, 0, 0, count));
}

#endif

#include "associativity/whole.cl"
