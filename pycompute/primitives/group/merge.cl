// Merging within a tile that is in local memory. Each work-item makes ITEMS_PER_THREAD consecutive elements of the
// result; ITEMS_PER_THREAD is odd, which spreads their places over all banks.
//
// Each work-item searches for its own start. Unless the runs are sorted and `less` is an order, that need not be where
// its neighbour stops, and elements would be lost. With CHECKS_CUTS the work-items compare the two.

// A work-item that has run out of elements goes on reading, but compares and keeps nothing.
typedef struct {
  element_t at[TILE + ITEMS_PER_THREAD + 2];
#if CHECKS_CUTS
  ushort x_starts[GROUP];
#ifdef BALANCED
  ushort y_starts[GROUP];
#endif
  uint is_flawed; // whether some work-item found a gap, or else a fall where the order is checked
#endif
} Tile;

typedef uint tile_place;
typedef local const Tile *tile_source;
#define tile_grain 1

INLINE element_t tile_at(const Env *e, tile_source tile, bool of_y, uint i) { return tile->at[i]; }

#define PATH(name) tile_##name
#include "merging/path.cl"

#if PTX

#include "group/warp.cl"

// The work-items that search together for one end of a tile.
#define PATH_LANES WARP

// As `range_merge_path`, by a warp, which waits on memory a fifth as often. Gives the place in x.
INLINE ulong warp_merge_path(const Env *e, bool from_spare, range_runs runs, ulong taken) {
  const ulong sum = runs.x + runs.y + taken;
  ulong low = runs.x + sub_sat(taken, runs.y_end - runs.y), high = min(runs.x + taken, runs.x_end);
  while (low < high) {
    const ulong step = (high - low) / WARP + 1, x = low + LANE * step + step - 1;
    const bool beyond =
        x >= high || less(e, range_at(e, from_spare, true, sum - 1 - x), range_at(e, from_spare, false, x));
    low = min(high, low + step * lowest_bit(lanes_where(beyond)));
    high = min(high, low + step - 1);
  }
  return low;
}

#else

// Without warp instructions, one work-item searches.
#define PATH_LANES 1

INLINE ulong warp_merge_path(const Env *e, bool from_spare, range_runs runs, ulong taken) {
  return range_merge_path(e, from_spare, runs, taken).x;
}

#endif

#define OWN_START (ITEM * ITEMS_PER_THREAD)

// Whether place `k * GROUP + ITEM` is below `count`. Here and in the addresses below, k only ever adds a
// constant, so that no register is spent on each place.
INLINE bool is_below(int k, uint count) { return k * GROUP < (int)(count - ITEM); }

// All loads come first, so that they are in flight together.
INLINE void load_runs(bool whole, const Env *e, bool from_spare, local Tile *tile, range_runs part) {
  const uint x_count = part.x_end - part.x, count = x_count + (uint)(part.y_end - part.y);
  const ulong x = part.x + ITEM, y = part.y - x_count + ITEM;
#if CONTIGUOUS
  // Choosing between two addresses is far cheaper than working one out for each element.
  global const element_t *x_run = range_address(e, from_spare, false, x);
  global const element_t *y_run = range_address(e, from_spare, true, y);
#endif
  element_t held[ITEMS_PER_THREAD];
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) if (whole || is_below(k, count)) {
    const bool of_y = !is_below(k, x_count);
#if CONTIGUOUS
    held[k] = (of_y ? y_run : x_run)[k * GROUP];
#else
    held[k] = of_y ? range_at(e, from_spare, true, y + k * GROUP)
                   : range_at(e, from_spare, false, x + k * GROUP);
#endif
  }
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) if (whole || is_below(k, count))
    (tile->at + ITEM)[k * GROUP] = held[k];
}

INLINE void store_tile(bool whole, const Env *e, bool from_spare, local const Tile *tile, ulong first,
                       uint count) {
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) if (whole || is_below(k, count))
    range_put(e, from_spare, first + ITEM + k * GROUP, (tile->at + ITEM)[k * GROUP]);
}

// Returns the place in x after `count` steps. Only a segment's first work-item has fewer than all and a successor.
INLINE uint merge_own(const Env *e, local Tile *tile, tile_runs runs, uint taken, uint count,
                      element_t own[ITEMS_PER_THREAD]) {
  tile_cut at = tile_merge_path(e, tile, runs, taken);
#if CHECKS_CUTS
  tile->x_starts[ITEM] = at.x;
#endif
  uint x_stop = at.x;
  element_t x = tile->at[at.x], y = tile->at[at.y];
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) {
    // Written as choices between values, since neighbours would take different branches.
    const bool has_x = at.x < runs.x_end, has_y = at.y < runs.y_end;
    const bool y_less = has_x & has_y && less(e, y, x), y_first = y_less | (has_y & !has_x);
    own[k] = y_first ? y : x;
    const uint place = (y_first ? at.y : at.x) + 1;
    const element_t next = tile->at[place];
    at.x = y_first ? at.x : place;
    at.y = y_first ? place : at.y;
    x = y_first ? x : next;
    y = y_first ? next : y;
    x_stop = !SEGMENTED || k < count ? at.x : x_stop;
  }
  return x_stop;
}

INLINE void put_own(bool full, local Tile *tile, uint first, uint count, const element_t own[ITEMS_PER_THREAD]) {
  UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) if (full || k < count) (tile->at + first)[k] = own[k];
}

// Merges `start` to `middle` with `middle` to `end`, in place. Different work-items may merge different
// runs. With `full`, all of this work-item's places lie in its runs. A barrier must follow.
// Returns whether this work-item found a flaw.
INLINE bool merge_in_tile(const Env *e, local Tile *tile, uint start, uint middle, uint end, bool full) {
  const tile_runs runs = {start, middle, middle, end};
  const uint first = max(OWN_START, start), count = sub_sat(min(OWN_START + ITEMS_PER_THREAD, end), first);
  element_t own[ITEMS_PER_THREAD];
  group_sync();
  const uint x_stop = count ? merge_own(e, tile, runs, first - start, count, own) : 0;
  group_sync();
  SPECIALISED(full, put_own(full, tile, first, count, own))
  bool is_flawed = false;
#if CHECKS_CUTS
  is_flawed = count && first + count < end && x_stop != tile->x_starts[ITEM + 1];
#endif
#ifdef UNSORTED
  // With no gaps, both runs are subsequences of the output, and so are sorted if that is.
  SPECIALISED(full, UNROLL for (int k = 1; k < ITEMS_PER_THREAD; k++) if (full || k < count)
                        is_flawed |= less(e, own[k], own[k - 1]))
#endif
  return is_flawed;
}

// A barrier must lie between this and `any_flawed`.
INLINE void clear_flaws(local Tile *tile) {
#if CHECKS_CUTS
  if (ITEM == 0)
    tile->is_flawed = false;
#endif
}

// A barrier, which also says whether any work-item `is_flawed`.
INLINE bool any_flawed(local Tile *tile, bool is_flawed) {
#if CHECKS_CUTS
  if (is_flawed)
    atomic_or(&tile->is_flawed, 1);
  group_sync();
  return tile->is_flawed;
#else
  group_sync();
  return false;
#endif
}

// Writes the merge of at most a tile of elements to the output, from `first` on. Returns whether the merge
// was flawed, and then the output is of no use.
INLINE bool merge_part(const Env *e, bool from_spare, local Tile *tile, range_runs part, ulong first) {
  const uint x_count = part.x_end - part.x, count = x_count + (uint)(part.y_end - part.y);
  const bool whole = count == TILE;
  SPECIALISED(from_spare, SPECIALISED(whole, load_runs(whole, e, from_spare, tile, part)))
  clear_flaws(tile);
  bool is_flawed = any_flawed(tile, merge_in_tile(e, tile, 0, x_count, count, whole));
  SPECIALISED(from_spare, SPECIALISED(whole, store_tile(whole, e, from_spare, tile, first, count)))
#ifdef UNSORTED
  if (ITEM && OWN_START < count)
    is_flawed |= less(e, tile->at[OWN_START], tile->at[OWN_START - 1]);
#endif
  return is_flawed;
}
