// Decoupled look-back (Merrill and Garland, 2016) in two levels, with a fixed order of combination.
//
// Tiles form blocks of 32. Every tile publishes its own total. A block's last tile also publishes the
// block's total, then the prefix up to the block's end. A tile's prefix is then
//
//   (the nearest published prefix, folded left to right with the block totals after it)
//   combined with (the earlier tiles of its own block).
//
// Prefixes are themselves that left fold, so floats get the same bits whichever prefix a tile finds. And no
// tile waits on a chain: a total reaches every later tile in two steps.
//
// Each word of a slot carries a "written" bit beside its share of the item, so no fence is needed.
// The state is a ticket, two slots per block, then a slot per tile, all zero at the start.

#define BLOCK 32

typedef struct {
  ulong words[ITEM_WORDS];
} Slot;

typedef struct {
  global uint *ticket;
  global Slot *blocks;
  global Slot *tiles;
} Chain;

typedef struct {
  item_t blocks_before, tiles_before, block_total;
  uint tile;
} LookBack;

INLINE Chain open_chain(global void *state) {
  global Slot *blocks = (global Slot *)((global ulong *)state + 2);
  const Chain chain = {state, blocks, blocks + 2 * DIVIDE_UP(get_num_groups(0), BLOCK)};
  return chain;
}

INLINE global Slot *total_slot(Chain chain, uint block) { return chain.blocks + 2 * block; }
INLINE global Slot *prefix_slot(Chain chain, uint block) { return chain.blocks + 2 * block + 1; }

#if PTX

// Earlier blocks to watch. Every waiting tile reads the same few lines, so more only adds contention.
#define WINDOW 8u

INLINE void publish(global Slot *slot, item_t item) {
  ItemWords x = {.words = {0}};
  x.item = item;
  UNROLL for (int k = 0; k < ITEM_WORDS; k++) store_shared_ulong(slot->words + k, upsample(1u, x.words[k]));
}

INLINE bool peek(global Slot *slot, item_t *item) {
  ItemWords x;
  uint written = 1;
  UNROLL for (int k = 0; k < ITEM_WORDS; k++) {
    const ulong word = load_shared_ulong(slot->words + k);
    x.words[k] = word;
    written &= word >> 32;
  }
  *item = x.item;
  return written;
}

// NVIDIA starts work-groups in order.
INLINE uint take_tile(local LookBack *m, global void *state) { return get_group_id(0); }

// The first warp reads the block's tiles while the second reads earlier blocks.
INLINE void read_tiles(const Env *e, local LookBack *m, Chain chain, uint tile, item_t item) {
  if (WARP_ID != 0)
    return;
  const uint place = tile % BLOCK;
  bool missing = LANE < place;
  while (lanes_where(missing))
    if (missing)
      missing = !peek(chain.tiles + tile - place + LANE, &item);
  item = warp_scan(e, item, LANE <= place);
  if (LANE + 1 == place)
    m->tiles_before = item;
  if (LANE == BLOCK - 1 && place == BLOCK - 1)
    publish(total_slot(chain, tile / BLOCK), m->block_total = item);
}

INLINE void read_blocks(const Env *e, local LookBack *m, Chain chain, uint block) {
  if (WARP_ID != 1 || block == 0)
    return;
  item_t prefix, total;
  bool has_prefix = false, has_total = false;
  uint nearest;
  do {
    if (LANE < min(block, WINDOW) && !has_prefix) {
      has_prefix = peek(prefix_slot(chain, block - 1 - LANE), &prefix);
      has_total = peek(total_slot(chain, block - 1 - LANE), &total);
    }
    nearest = lowest_lane(lanes_where(has_prefix));
  } while (nearest == WARP || lanes_where(LANE < nearest && !has_total));

  prefix = item_from_lane(prefix, nearest);
  while (nearest--)
    prefix = combine(e, prefix, item_from_lane(total, nearest));
  if (LANE == 0)
    m->blocks_before = prefix;
}

#else

// OpenCL 1.2 has 32-bit atomics only, so each word is two halves with a bit of their own.
#define WRITTEN 0x10000u

INLINE void publish(global Slot *slot, item_t item) {
  ItemWords x = {.words = {0}};
  x.item = item;
  for (int k = 0; k < 2 * ITEM_WORDS; k++)
    atomic_xchg((global uint *)slot + k, WRITTEN | (x.words[k / 2] >> k % 2 * 16 & 0xFFFF));
}

INLINE bool peek(global Slot *slot, item_t *item) {
  ItemWords x;
  uint written = WRITTEN;
  for (int k = 0; k < ITEM_WORDS; k++) {
    const uint low = atomic_or((global uint *)slot + 2 * k, 0);
    const uint high = atomic_or((global uint *)slot + 2 * k + 1, 0);
    x.words[k] = high << 16 | (low & 0xFFFF);
    written &= low & high;
  }
  *item = x.item;
  return written;
}

INLINE item_t wait_for(global Slot *slot) {
  item_t item;
  while (!peek(slot, &item)) {
  }
  return item;
}

// With a ticket, every tile that this one waits for has already started.
INLINE uint take_tile(local LookBack *m, global void *state) {
  if (ITEM == 0)
    m->tile = atomic_inc(open_chain(state).ticket);
  group_sync();
  return m->tile;
}

INLINE void read_tiles(const Env *e, local LookBack *m, Chain chain, uint tile, item_t item) {
  const uint place = tile % BLOCK;
  if (ITEM != 0 || place == 0)
    return;
  item_t before = wait_for(chain.tiles + tile - place);
  for (uint k = 1; k < place; k++)
    before = combine(e, before, wait_for(chain.tiles + tile - place + k));
  m->tiles_before = before;
  if (place == BLOCK - 1)
    publish(total_slot(chain, tile / BLOCK), m->block_total = combine(e, before, item));
}

INLINE void read_blocks(const Env *e, local LookBack *m, Chain chain, uint block) {
  if (ITEM != 0 || block == 0)
    return;
  item_t prefix;
  uint nearest = block - 1;
  while (!peek(prefix_slot(chain, nearest), &prefix))
    nearest -= nearest > 0;
  while (++nearest < block)
    prefix = combine(e, prefix, wait_for(total_slot(chain, nearest)));
  m->blocks_before = prefix;
}

#endif

// Lets later tiles see this one's total. The sooner it is called, the less they wait.
INLINE void announce_total(global void *state, uint tile, item_t total) {
  if (ITEM == 0)
    publish(open_chain(state).tiles + tile, total);
}

// What precedes the tile, unless it is the first. Contains a barrier.
INLINE item_t tile_prefix(const Env *e, local LookBack *m, global void *state, uint tile, item_t total) {
  const Chain chain = open_chain(state);
  const uint block = tile / BLOCK, place = tile % BLOCK;
  read_tiles(e, m, chain, tile, total);
  read_blocks(e, m, chain, block);
  group_sync();
  if (ITEM == 0 && place == BLOCK - 1)
    publish(prefix_slot(chain, block), block ? combine(e, m->blocks_before, m->block_total) : m->block_total);
  if (block == 0)
    return m->tiles_before;
  return place ? combine(e, m->blocks_before, m->tiles_before) : m->blocks_before;
}
