// As scan/gpu.cl, with a bit in local memory for each element that is a head. Only the totals of vectors carry that
// flag with them, so registers hold as many elements as in a plain scan.

#include "segmented_scan/common.cl"
#include "group/across_tiles.cl"
#include "group/count_bad.cl"

#define HEAD_WORDS DIVIDE_UP(TILE, 32)

// The segments cover the places from `low` to `high` of a tile of `count` elements. A `whole` tile is covered.
typedef struct {
  ulong first;
  uint count, low, high;
} Tile;

INLINE bool is_covered(bool whole, Tile t, uint place) { return whole || (t.low <= place && place < t.high); }

INLINE uint heads_in(local const uint *heads, int row) {
  return heads[vector_start(row) / 32] >> vector_start(row) % 32;
}

// An element that no segment covers is a head, so that it is folded with no other.
INLINE item_t item_at(bool whole, Tile t, in_t x, uint heads, int row, int k) {
  item_t item;
  item.value = x;
  item.has_head = (heads >> k & 1) | !is_covered(whole, t, vector_start(row) + k);
  return item;
}

INLINE void load_tile(bool whole, const Env *e, Tile t, in_t x[ROWS][VECTOR_WIDTH]) {
  LOAD_TILE(in, x, t.first, t.count, whole)
}

INLINE void total_vectors(bool whole, const Env *e, local TileScan *m, local const uint *heads, Tile t,
                          in_t x[ROWS][VECTOR_WIDTH]) {
  UNROLL for (int row = 0; row < ROWS; row++) if (whole || vector_start(row) < t.count) {
    const uint own = heads_in(heads, row);
    item_t total;
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (whole || vector_start(row) + k < t.count) {
      if (HAS_INIT && own >> k & 1 && is_covered(whole, t, vector_start(row) + k))
        x[row][k] = opened(e, x[row][k]);
      const item_t item = item_at(whole, t, x[row][k], own, row, k);
      total = k ? combine(e, total, item) : item;
    }
    m->totals[vector_number(row)] = total;
  }
}

// The first element of all is a head, so it never meets the first tile's undefined `prefix`.
INLINE void finish_vectors(bool whole, const Env *e, local TileScan *m, local const uint *heads, Tile t,
                           in_t x[ROWS][VECTOR_WIDTH], item_t prefix) {
  UNROLL for (int row = 0; row < ROWS; row++) if (whole || vector_start(row) < t.count) {
    const uint own = heads_in(heads, row);
    item_t carry = row || ITEM ? combine(e, prefix, m->totals[vector_number(row) - 1]) : prefix;
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (whole || vector_start(row) + k < t.count) {
      const item_t item = item_at(whole, t, x[row][k], own, row, k), next = combine(e, carry, item);
      if (EXCLUSIVE && is_covered(whole, t, vector_start(row) + k))
        x[row][k] = item.has_head ? init_load(e, 0) : carry.value;
      else
        x[row][k] = next.value;
      carry = next;
      if (!whole)
        out_store(e, t.first + vector_start(row) + k, x[row][k]);
    }
    if (whole)
      out_store_vector(e, t.first + vector_start(row), x[row]);
  }
}

// Without `firsts` the offsets are few and unchecked, and every work-group reads them all.
GROUP_KERNEL scan(ENV_PARAMS global void *state, ulong n, global const ulong *firsts, ulong offset_count,
                  uint counting) {
  OPEN_ENV;
  local TileScan m;
  local LookBack look_back;
  local uint heads[HEAD_WORDS];
  local uint found;
  const uint faults = count_bad(e, &found, firsts ? 0 : offset_count);
  if (!firsts && get_global_id(0) == 0)
    faults_store(e, 0, faults);
  // Bad offsets cover nothing. These loads hide behind the ticket.
  const bool is_bad = firsts ? faults_load(e, 0) : faults;
  const ulong low = offset_at(e, 0), last = offset_at(e, offset_count - 1), high = is_bad ? 0 : last;
  for (uint k = ITEM; k < HEAD_WORDS; k += GROUP)
    heads[k] = 0;
  const TileState tile_state = draw_tile(&look_back, state);
#if !ONE_PASS
  group_sync();
#endif
  const ulong first = (ulong)tile_state.tile * TILE;
  const ulong from = firsts ? firsts[tile_state.tile] : 0;
  const ulong to = is_bad ? 0 : firsts ? firsts[tile_state.tile + 1] : offset_count;
  const Tile t = {first, span_length(first, TILE, n), min(sub_sat(low, first), (ulong)TILE),
                  min(sub_sat(high, first), (ulong)TILE)};
  const bool whole = !SHORT && t.low == 0 && t.high == TILE && in_wide(e) && out_wide(e);

  in_t x[ROWS][VECTOR_WIDTH] __attribute__((aligned(16)));
  SPECIALISED(whole, load_tile(whole, e, t, x))
  for (ulong k = from + ITEM; k < to; k += GROUP) {
    const ulong place = offset_at(e, k) - first;
    if (place < TILE)
      atomic_or(&heads[place / 32], 1u << place % 32);
  }
  group_sync();
  SPECIALISED(whole, total_vectors(whole, e, &m, heads, t, x))
  UNROLL for (int row = 0; row < ROWS; row++) keep_packed(x[row], sizeof(in_t));

  const uint vectors = DIVIDE_UP(t.count, VECTOR_WIDTH);
  item_t before;
  const item_t total = fold_vectors(e, &m, vectors, &before);
  if (!share_total(tile_state, counting, total))
    return;
  scan_vectors(e, &m, vectors, before);
  const item_t prefix = tile_prefix(e, &look_back, tile_state, total);
  if (!is_bad) {
    SPECIALISED(whole, finish_vectors(whole, e, &m, heads, t, x, prefix))
  }
  end_together();
}
