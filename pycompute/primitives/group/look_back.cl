// Decoupled look-back (Merrill and Garland, 2016) in two levels, with a fixed order of combination.
//
// Tiles form blocks of 32. Every tile publishes its own total (the paper's aggregate). A block's last tile also
// publishes the block's total, then the inclusive prefix up to the block's end. A tile's exclusive prefix is then
//
//   (the nearest published prefix, folded left to right with the block totals after it)
//   combined with (the earlier tiles of its own block).
//
// Prefixes are themselves that left fold, so floats get the same bits whichever prefix a tile finds. And no
// tile waits on a chain: a total reaches every later tile in two steps.
//
// The paper's descriptors are slots (group/slots.cl): two for each block, then one for each tile. A slot that lacks
// the launch's tag has the paper's status "invalid".

#include "group/slots.cl"

#define BLOCK 32

// A work-group's place in the look-back: the launch's state and tag, and its own tile's number.
typedef struct {
  global void *state;
  uint tile, tag;
} TileState;

typedef struct {
  global Slot *blocks;
  global Slot *tiles;
  uint tag;
} Descriptors;

// Local memory, in which the work-items that look back leave their results for the group.
typedef struct {
  item_t blocks_before, tiles_before, block_total;
  Ticket ticket;
} LookBack;

INLINE Descriptors descriptors_of(TileState tile_state) {
  global Slot *blocks = slots_of(tile_state.state);
  const Descriptors descriptors = {blocks, blocks + 2 * DIVIDE_UP(get_num_groups(0), BLOCK), tile_state.tag};
  return descriptors;
}

INLINE global Slot *total_slot(Descriptors descriptors, uint block) { return descriptors.blocks + 2 * block; }
INLINE global Slot *prefix_slot(Descriptors descriptors, uint block) { return descriptors.blocks + 2 * block + 1; }

#if PTX

// The look-back window, in blocks. Every waiting tile polls the same few cache lines, so more only adds contention.
#define WINDOW 8u

// The first warp reads the block's tiles while the second reads earlier blocks.
INLINE void read_tiles(const Env *e, local LookBack *m, Descriptors descriptors, uint tile, item_t item) {
  if (WARP_ID != 0)
    return;
  const uint place = tile % BLOCK;
  bool missing = LANE < place;
  while (lanes_where(missing))
    if (missing)
      missing = !peek(descriptors.tiles + tile - place + LANE, descriptors.tag, &item);
  item = warp_scan(e, item, LANE <= place);
  if (LANE + 1 == place)
    m->tiles_before = item;
  if (LANE == BLOCK - 1 && place == BLOCK - 1)
    publish(total_slot(descriptors, tile / BLOCK), descriptors.tag, m->block_total = item);
}

INLINE void read_blocks(const Env *e, local LookBack *m, Descriptors descriptors, uint block) {
  if (WARP_ID != 1 || block == 0)
    return;
  item_t prefix, total;
  bool has_prefix = false, has_total = false;
  uint nearest;
  do {
    if (LANE < min(block, WINDOW) && !has_prefix) {
      has_prefix = peek(prefix_slot(descriptors, block - 1 - LANE), descriptors.tag, &prefix);
      has_total = peek(total_slot(descriptors, block - 1 - LANE), descriptors.tag, &total);
    }
    nearest = lowest_bit(lanes_where(has_prefix));
  } while (nearest == WARP || lanes_where(LANE < nearest && !has_total));

  prefix = item_from_lane(prefix, nearest);
  while (nearest--)
    prefix = combine(e, prefix, item_from_lane(total, nearest));
  if (LANE == 0)
    m->blocks_before = prefix;
}

#else

INLINE void read_tiles(const Env *e, local LookBack *m, Descriptors descriptors, uint tile, item_t item) {
  const uint place = tile % BLOCK;
  if (ITEM != 0 || place == 0)
    return;
  item_t before = wait_for(descriptors.tiles + tile - place, descriptors.tag);
  for (uint k = 1; k < place; k++)
    before = combine(e, before, wait_for(descriptors.tiles + tile - place + k, descriptors.tag));
  m->tiles_before = before;
  if (place == BLOCK - 1)
    publish(total_slot(descriptors, tile / BLOCK), descriptors.tag, m->block_total = combine(e, before, item));
}

INLINE void read_blocks(const Env *e, local LookBack *m, Descriptors descriptors, uint block) {
  if (ITEM != 0 || block == 0)
    return;
  item_t prefix;
  uint nearest = block - 1;
  while (!peek(prefix_slot(descriptors, nearest), descriptors.tag, &prefix))
    nearest -= nearest > 0;
  while (++nearest < block)
    prefix = combine(e, prefix, wait_for(total_slot(descriptors, nearest), descriptors.tag));
  m->blocks_before = prefix;
}

#endif

// The tile's number is a ticket, so every tile that it waits for has already started. Contains a barrier.
INLINE TileState draw_tile(local LookBack *m, global void *state) {
  const Ticket ticket = share_ticket(&m->ticket, state, ITEM == 0 ? request_ticket(state) : 0);
  return (TileState){state, ticket.number, ticket.tag};
}

// Publishes the tile's total. The sooner it is called, the less later tiles wait.
INLINE void publish_total(TileState tile_state, item_t total) {
  if (ITEM == 0)
    publish(descriptors_of(tile_state).tiles + tile_state.tile, tile_state.tag, total);
}

// The tile's exclusive prefix, which is undefined for the first tile. Contains a barrier.
INLINE item_t tile_prefix(const Env *e, local LookBack *m, TileState tile_state, item_t total) {
  const Descriptors descriptors = descriptors_of(tile_state);
  const uint block = tile_state.tile / BLOCK, place = tile_state.tile % BLOCK;
  read_tiles(e, m, descriptors, tile_state.tile, total);
  read_blocks(e, m, descriptors, block);
  group_sync();
  if (ITEM == 0 && place == BLOCK - 1) {
    const item_t prefix = block ? combine(e, m->blocks_before, m->block_total) : m->block_total;
    publish(prefix_slot(descriptors, block), descriptors.tag, prefix);
  }
  if (block == 0)
    return m->tiles_before;
  return place ? combine(e, m->blocks_before, m->tiles_before) : m->blocks_before;
}
