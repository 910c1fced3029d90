// Slots through which the work-groups of one launch hand items to each other, and the tickets that order them.
//
// Work-groups may start in any order, so each draws a ticket and waits only for those with lower tickets,
// which are known to be running (`started_groups_progress` in opencl/quirks.py).
//
// Each word of a slot carries the launch's tag beside its share of the item, so no fence is needed. The state
// starts as zeros. With PTX each launch has a new tag, so that the next one can use the state as it is left.

typedef struct {
  ulong words[ITEM_WORDS];
} Slot;

// The front of the state. The slots follow it.
typedef struct {
  uint next_ticket, last_tag;
  uint counter, unused; // a kernel that uses `counter` must leave it zero
} Header;

typedef struct {
  uint number, tag;
} Ticket;

INLINE global Slot *slots_of(global void *state) { return (global Slot *)((global Header *)state + 1); }

#if PTX

#define PERSISTENT_WORDS ((PERSISTENT_SLOT_BYTES - sizeof(Header)) / 8)
// Launches between two calls of `sweep_slots` that clear a word.
#define SWEEP_PERIOD 1024

// NVIDIA's assembler drops the mask of an undefined byte, so with a shift and an or, an item's padding could
// spoil the tag and leave its readers waiting for ever.
INLINE void store_tagged(global ulong *address, uint tag, uint word) {
  asm volatile("{ .reg .b64 both; mov.b64 both, {%1, %2}; st.relaxed.gpu.global.u64 [%0], both; }"
               :
               : "l"(address), "r"(word), "r"(tag)
               : "memory");
}

// One add over the header's first two words gives the ticket's number and the last launch's tag. The caller
// can do other work while it is in flight, before `accept_ticket`.
INLINE ulong request_ticket(global void *state) {
  ulong header;
  asm volatile("atom.relaxed.gpu.global.add.u64 %0, [%1], 1;" : "=l"(header) : "l"(state) : "memory");
  return header;
}

// Now and then a launch clears one old word, so that no word lasts until its tag comes round again.
INLINE void sweep_slots(global void *state, uint tag) {
  if (tag % SWEEP_PERIOD)
    return;
  global ulong *word = (global ulong *)slots_of(state) + tag / SWEEP_PERIOD % PERSISTENT_WORDS;
  ulong old = load_shared_ulong(word);
  if (old >> 32 != tag)
    asm volatile("atom.global.cas.b64 %0, [%1], %0, 0;" : "+l"(old) : "l"(word) : "memory");
}

// Every work-group draws one ticket, so the holder of the last can reset the header for the next launch.
INLINE Ticket accept_ticket(global void *state, ulong header) {
  const Ticket ticket = {(uint)header, max((uint)(header >> 32) + 1, 1u)};
  if (ticket.number == get_num_groups(0) - 1) {
    store_shared_ulong(state, (ulong)ticket.tag << 32);
    sweep_slots(state, ticket.tag);
  }
  return ticket;
}

INLINE void publish(global Slot *slot, uint tag, item_t item) {
  ItemWords x = {.words = {0}};
  x.item = item;
  UNROLL for (int k = 0; k < ITEM_WORDS; k++) store_tagged(slot->words + k, tag, x.words[k]);
}

// Reads a slot without waiting. Returns whether this launch has published all of it.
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
INLINE ulong request_ticket(global void *state) { return atomic_inc(&((global Header *)state)->next_ticket); }
INLINE Ticket accept_ticket(global void *state, ulong number) { return (Ticket){(uint)number, 0x10000u}; }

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

// Gives all work-items the ticket that the first one requested. Contains a barrier.
INLINE Ticket share_ticket(local Ticket *shared, global void *state, ulong requested) {
  if (ITEM == 0)
    *shared = accept_ticket(state, requested);
  group_sync();
  return *shared;
}

INLINE item_t wait_for(global Slot *slot, uint tag) {
  item_t item;
  while (!peek(slot, tag, &item)) {
  }
  return item;
}
