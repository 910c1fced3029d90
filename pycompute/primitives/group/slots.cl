// Slots through which work-groups of one launch hand items to each other.
//
// Each word of a slot carries the launch's tag beside its share of the item, so no fence is needed. The state
// starts as zeros. With PTX each launch has a new tag, so that the next one can use the state as it is left.

typedef struct {
  ulong words[ITEM_WORDS];
} Slot;

// The slots follow it.
typedef struct {
  uint ticket, last_tag, unused[2];
} Header;

INLINE global Slot *slots_of(global void *state) { return (global Slot *)((global Header *)state + 1); }

#if PTX

#define PERSISTENT_WORDS ((PERSISTENT_SLOT_BYTES - sizeof(Header)) / 8)
#define SWEEP_PERIOD 1024

// NVIDIA's assembler drops the mask of an undefined byte, so with a shift and an or, an item's padding could
// spoil the tag and leave its readers waiting for ever.
INLINE void store_tagged(global ulong *address, uint tag, uint word) {
  asm volatile("{ .reg .b64 both; mov.b64 both, {%1, %2}; st.relaxed.gpu.global.u64 [%0], both; }"
               :
               : "l"(address), "r"(word), "r"(tag)
               : "memory");
}

// Once a work-group has published, the tag may retire. So the work-item that publishes must read it for all.
INLINE uint launch_tag(global void *state) {
  return max(load_shared_uint(&((global Header *)state)->last_tag) + 1, 1u);
}

// For one work-item, once it has heard from every other work-group. Now and then it clears an old word, so
// that none lasts until its tag comes round again.
INLINE void retire_tag(global void *state, uint tag) {
  store_shared_uint(&((global Header *)state)->last_tag, tag);
  if (tag % SWEEP_PERIOD)
    return;
  global ulong *word = (global ulong *)slots_of(state) + tag / SWEEP_PERIOD % PERSISTENT_WORDS;
  ulong old = load_shared_ulong(word);
  if (old >> 32 != tag)
    asm volatile("atom.global.cas.b64 %0, [%1], %0, 0;" : "+l"(old) : "l"(word) : "memory");
}

// If no work-group hears from all, each draws a ticket once it has the tag. The last leaves the counter at zero.
INLINE uint draw_ticket(global void *state) {
  uint ticket;
  asm volatile("atom.global.inc.u32 %0, [%1], %2;"
               : "=r"(ticket)
               : "l"(&((global Header *)state)->ticket), "r"((uint)get_num_groups(0) - 1)
               : "memory");
  return ticket;
}

INLINE void retire_if_last(global void *state, uint tag, uint ticket) {
  if (ticket == get_num_groups(0) - 1)
    retire_tag(state, tag);
}

INLINE void publish(global Slot *slot, uint tag, item_t item) {
  ItemWords x = {.words = {0}};
  x.item = item;
  UNROLL for (int k = 0; k < ITEM_WORDS; k++) store_tagged(slot->words + k, tag, x.words[k]);
}

INLINE bool peek(global Slot *slot, uint tag, item_t *item) {
  ItemWords x;
  bool written = true;
  UNROLL for (int k = 0; k < ITEM_WORDS; k++) {
    const ulong word = load_shared_ulong(slot->words + k);
    x.words[k] = word;
    written &= (uint)(word >> 32) == tag;
  }
  *item = x.item;
  return written;
}

#else

// OpenCL 1.2 has 32-bit atomics only, so each word is two halves, and the tag is one bit of each.
INLINE uint launch_tag(global void *state) { return 0x10000u; }
INLINE void retire_tag(global void *state, uint tag) {}

INLINE void publish(global Slot *slot, uint tag, item_t item) {
  ItemWords x = {.words = {0}};
  x.item = item;
  for (int k = 0; k < 2 * ITEM_WORDS; k++)
    atomic_xchg((global uint *)slot + k, tag | (x.words[k / 2] >> k % 2 * 16 & 0xFFFF));
}

INLINE bool peek(global Slot *slot, uint tag, item_t *item) {
  ItemWords x;
  for (int k = 0; k < ITEM_WORDS; k++) {
    const uint low = atomic_or((global uint *)slot + 2 * k, 0);
    const uint high = atomic_or((global uint *)slot + 2 * k + 1, 0);
    x.words[k] = high << 16 | (low & 0xFFFF);
    tag &= low & high;
  }
  *item = x.item;
  return tag;
}

#endif

INLINE item_t wait_for(global Slot *slot, uint tag) {
  item_t item;
  while (!peek(slot, tag, &item)) {
  }
  return item;
}
