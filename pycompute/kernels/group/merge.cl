// Merging within a tile that is in local memory. Each work-item makes EACH consecutive elements of the
// result; EACH is odd, which spreads their places over all banks.

// A work-item that has run out of elements goes on reading, but compares and keeps nothing.
typedef struct {
  element_t at[TILE + EACH + 2];
} Tile;

typedef uint tile_place;
typedef local const Tile *tile_source;

INLINE element_t tile_at(const Env *e, tile_source tile, bool of_y, uint i) { return tile->at[i]; }

#define PATH(name) tile_##name
#include "merging/path.cl"

#define OWN_START (ITEM * EACH)

// All loads come first, so that they are in flight together.
INLINE void load_runs(bool whole, const Env *e, bool from_spare, local Tile *tile, range_runs part) {
  const uint x_count = part.x_end - part.x, count = x_count + (uint)(part.y_end - part.y);
  const ulong x = part.x + ITEM, y = part.y - x_count + ITEM;
  element_t held[EACH];
  UNROLL for (int k = 0; k < EACH; k++) {
    if (k * GROUP + ITEM < x_count)
      held[k] = range_at(e, from_spare, false, x + k * GROUP);
    else if (whole || k * GROUP + ITEM < count)
      held[k] = range_at(e, from_spare, true, y + k * GROUP);
  }
  UNROLL for (int k = 0; k < EACH; k++) if (whole || k * GROUP + ITEM < count)
    tile->at[k * GROUP + ITEM] = held[k];
}

INLINE void store_tile(bool whole, const Env *e, bool from_spare, local const Tile *tile, ulong first,
                       uint count) {
  UNROLL for (int k = 0; k < EACH; k++) if (whole || k * GROUP + ITEM < count)
    range_put(e, from_spare, first + ITEM + k * GROUP, tile->at[k * GROUP + ITEM]);
}

INLINE void merge_own(const Env *e, local const Tile *tile, tile_runs runs, uint taken, element_t own[EACH]) {
  tile_cut at = tile_merge_path(e, tile, runs, taken);
  element_t x = tile->at[at.x], y = tile->at[at.y];
  UNROLL for (int k = 0; k < EACH; k++) {
    const bool y_first = at.y < runs.y_end && (at.x >= runs.x_end || less(e, y, x));
    own[k] = y_first ? y : x;
    if (y_first)
      y = tile->at[++at.y];
    else
      x = tile->at[++at.x];
  }
}

INLINE void put_own(bool full, local Tile *tile, uint first, uint count, const element_t own[EACH]) {
  UNROLL for (int k = 0; k < EACH; k++) if (full || k < count) tile->at[first + k] = own[k];
}

// Merges `start` to `middle` with `middle` to `end`, in place. Different work-items may merge different
// runs. With `full`, all of this work-item's places lie in its runs. A barrier must follow.
INLINE void merge_in_tile(const Env *e, local Tile *tile, uint start, uint middle, uint end, bool full) {
  const tile_runs runs = {start, middle, middle, end};
  const uint first = max(OWN_START, start), count = sub_sat(min(OWN_START + EACH, end), first);
  element_t own[EACH];
  group_sync();
  if (count)
    merge_own(e, tile, runs, first - start, own);
  group_sync();
  SPECIALISED(full, put_own(full, tile, first, count, own))
}

// Writes the merge of at most a tile of elements to the output, from `first` on.
INLINE void merge_part(const Env *e, bool from_spare, local Tile *tile, range_runs part, ulong first) {
  const uint x_count = part.x_end - part.x, count = x_count + (uint)(part.y_end - part.y);
  const bool whole = count == TILE;
  SPECIALISED(from_spare, SPECIALISED(whole, load_runs(whole, e, from_spare, tile, part)))
  merge_in_tile(e, tile, 0, x_count, count, whole);
  group_sync();
  SPECIALISED(from_spare, SPECIALISED(whole, store_tile(whole, e, from_spare, tile, first, count)))
}
