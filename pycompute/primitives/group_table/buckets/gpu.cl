// For a direct table of many slices. `partition` copies the rows, with each tile's in one bucket for each slice.
// `aggregate_buckets` then gathers a slice's bucket from every tile. No count precedes the copy, since a tile stays
// in its place. The order within a tile depends on timing, but the table's cells do not depend on that order.
//
// A tile's copy has a plane of the rows' entries within their slices, and then a plane for each column but a count.
// `runs` has the start and, above it, the end of each bucket in each tile.

#include "group_table/updates.cl"
#include "group_table/slices.cl"

#if PTX
#include "group/warp.cl"
#endif

// In elements, so that each plane is whole words of 16 bytes.
#define PLANE (DIVIDE_UP(TILE, 16) * 16)
#define PLANE_BYTES(c, kind) +(kind == COUNT ? 0 : PLANE * sizeof(column##c##_t))
#define COPY_BYTES (2 * PLANE COLUMNS(PLANE_BYTES))

// Takes `length` places after those that are `taken`. Whole warps call it.
INLINE uint take_places(local uint *taken, uint length) {
#if PTX
  uint end = length, start = 0;
  UNROLL for (uint distance = 1; distance < WARP; distance *= 2) {
    const uint earlier = word_from_below(end, distance);
    end += LANE >= distance ? earlier : 0;
  }
  if (LANE == WARP - 1)
    start = atomic_add(taken, end);
  return word_from_lane(start, WARP - 1) + end - length;
#else
  return atomic_add(taken, length);
#endif
}

// Writes a plane of `type` through local memory, which holds four bytes for each row at a time.
#define WRITE_PLANE(type, value)                                                                                       \
  UNROLL for (uint part = 0, length = PLANE / DIVIDE_UP(sizeof(type), 4); part * length < PLANE; part++) {             \
    EACH_HELD if (sizeof(type) <= 4 || PLACE - part * length < length)                                                 \
        ((local type *)staged)[PLACE - part * length] = value;                                                         \
    group_sync();                                                                                                      \
    UNROLL for (uint k = 0; k < length * sizeof(type) / 16; k += GROUP) if (k + ITEM < length * sizeof(type) / 16)     \
        plane[k + ITEM] = staged[k + ITEM];                                                                            \
    group_sync();                                                                                                      \
    plane += length * sizeof(type) / 16;                                                                               \
  }

#define PLACE (places[row][k] & 0xFFFF)

#define FETCH_COLUMN(c, kind)                                                                                          \
  if (PTX && kind != COUNT)                                                                                            \
    ROLLED for (uint k = ITEM * (128 / sizeof(column##c##_t)); k < count; k += GROUP * (128 / sizeof(column##c##_t)))  \
        column##c##_fetch(e, first + k);

#define COPY_COLUMN(c, kind)                                                                                           \
  if (kind != COUNT) {                                                                                                 \
    column##c##_t held[ROWS][VECTOR_WIDTH];                                                                            \
    const bool whole = count == TILE && column##c##_wide(e);                                                           \
    SPECIALISED(whole, LOAD_TILE(column##c, held, first, count, whole))                                                \
    WRITE_PLANE(column##c##_t, held[row][k])                                                                           \
  }

// Takes the rows from `start` up to `end`. `inverse` is 2^38 / `size`, rounded up.
GROUP_KERNEL partition(ENV_PARAMS global uint *status, long origin, uint slots, uint slices, uint size, ulong inverse,
                       global uint4 *copies, global uint *runs, ulong start, ulong end) {
  OPEN_ENV;
  local uint4 staged[PLANE / 4];
  // The rows beyond the input or the table have a last bucket, which is never read.
  local uint counts[MOST_SLICES + 1], taken;
  const Table table = {0, status, origin, slots, 0, 0};
  const ulong first = start + get_group_id(0) * TILE;
  const uint count = span_length(first, TILE, end);
  const bool whole = count == TILE && keys_wide(e);
  keys_t words[ROWS][VECTOR_WIDTH];
  EACH_HELD words[row][k] = origin;
  SPECIALISED(whole, LOAD_TILE(keys, words, first, count, whole))
  COLUMNS(FETCH_COLUMN)
  EACH_IN_GROUP(k, slices + 1) counts[k] = 0;
  if (ITEM == 0)
    taken = 0;
  group_sync();

  // A row's entry, above its place in its bucket and later in the tile.
  uint places[ROWS][VECTOR_WIDTH], buckets[ROWS][VECTOR_WIDTH];
  bool fit = true;
  EACH_HELD {
    const keys_t slot = words[row][k] - (keys_t)origin;
    fit &= slot < slots;
    buckets[row][k] = EXISTS && slot < slots ? (uint)slot / 64 * inverse >> 32 : slices;
    places[row][k] = ((uint)slot - buckets[row][k] * size) << 16 | atomic_inc(counts + buckets[row][k]);
  }
  if (!fit)
    give_up(&table);
  group_sync();

  EACH_IN_GROUP(k, DIVIDE_UP(slices + 1, 32) * 32) {
    const uint length = k <= slices ? counts[k] : 0, place = take_places(&taken, length);
    if (k <= slices)
      counts[k] = place;
    if (k < slices)
      runs[get_group_id(0) * slices + k] = (place + length) << 16 | place;
  }
  group_sync();

  EACH_HELD places[row][k] += counts[buckets[row][k]];
  global uint4 *plane = copies + get_group_id(0) * (COPY_BYTES / 16);
  WRITE_PLANE(ushort, places[row][k] >> 16)
  COLUMNS(COPY_COLUMN)
}

#define EACH_RUN UNROLL for (int r = 0; r < RUNS; r++)
#define DECLARE(c, kind) column##c##_t held##c[RUNS];
#define LOAD(c, kind)                                                                                                  \
  held##c[r] = kind == COUNT ? 1 : ((global const column##c##_t *)plane)[places[r]];                                   \
  plane += PLANE_BYTES(c, kind);
#define UPDATE(c, kind) UPDATE_SLICE(c, kind, held##c[r])

// Each work-group takes one slice of a `span` of tiles. A bucket is read by `lanes` neighbouring work-items, which
// have RUNS buckets in flight.
GROUP_KERNEL aggregate_buckets(ENV_PARAMS global keys_t *words, global uint *status, global ulong *cells,
                               ulong shapes0, ulong shapes1, ulong shapes2, ulong shapes3, uint radix,
                               uint slot_stride, uint cell_stride, uint slices, uint size, global const uchar *copies,
                               global const uint *runs, uint tiles, uint span, uint lanes) {
  OPEN_COLUMNS;
  OPEN_SLICE;
  const Table table = {words, status, 0, 0, 0, 0};
  const uint slice = (uint)get_group_id(0) % slices, lowest = slice * size;
  const uint start = (uint)get_group_id(0) / slices * span, end = min(start + span, tiles);
  const uint teams = GROUP / lanes, team = ITEM / lanes, lane = ITEM % lanes;
  ROLLED for (uint tile = team < teams ? start + team * RUNS : end; tile < end; tile += teams * RUNS) {
    uint places[RUNS], ends[RUNS];
    EACH_RUN {
      const uint run = tile + r < end ? runs[(tile + r) * slices + slice] : 0;
      places[r] = (run & 0xFFFF) + lane;
      ends[r] = run >> 16;
    }
    global const uchar *first_copy = copies + (ulong)tile * COPY_BYTES;
    ROLLED for (bool is_left = true; is_left;) {
      uint entries[RUNS];
      COLUMNS(DECLARE)
      EACH_RUN if (places[r] < ends[r]) {
        global const uchar *plane = first_copy + r * COPY_BYTES;
        entries[r] = ((global const ushort *)plane)[places[r]];
        plane += 2 * PLANE;
        COLUMNS(LOAD)
      }
      is_left = false;
      EACH_RUN if (places[r] < ends[r]) {
        const uint entry = entries[r];
        local uint *rows = (local uint *)room;
        COLUMNS(UPDATE)
        places[r] += lanes;
        is_left |= places[r] < ends[r];
      }
    }
  }
  CLOSE_SLICE;
}
