// Writes `pick(x)` for each element x of `in` where `keep(x)`, in order, and their number to `length`.
//
// Cores draw blocks of `span` elements, at most PACKED, in order. A core packs its block in its cache, posts
// the count, adds up those of the blocks before, and writes the block out. If a count is late it works that
// out for itself, so no core depends on another's progress.

#include "chunks/chunk.cl"
#include "chunks/marks.cl"
#include "group/clear.cl"

// How often to look for a count: for about as long as a block takes.
#define PATIENCE (HOST_COMPILER ? 1 << 16 : 1)

#define SLOT_WORDS DIVIDE_UP(OUT_BYTES, 4)
#define IN_LANES (HOST_COMPILER && SLOT_WORDS <= 2)
#define MARKS_EACH (IN_LANES ? SLOT_WORDS : 1)
#define BATCH (32 / MARKS_EACH)

typedef union {
  out_t value;
  uint words[SLOT_WORDS];
} Slot;

INLINE Slot slot_at(const Env *e, ulong i) {
  Slot slot = {.words = {0}};
  slot.value = pick(e, in_load(e, i));
  return slot;
}

INLINE bool is_kept(const Env *e, ulong i) { return keep(e, in_load(e, i)); }

INLINE uint mark_batch(const Env *e, ulong first) {
#if ADDRESSABLE
  UNROLL for (int k = 0; k < BATCH; k += RUN) PREFETCH(in_address(e, first + k + PAGE_AHEAD), false);
#endif
  MARK_EACH(marks, BATCH, MARKS_EACH, is_kept(e, first + k));
  return marks;
}

#if IN_LANES

typedef uint8 __attribute__((aligned(4))) unaligned_uint8;

// Compilers find their vector instructions only in this spelled-out form.
#define EIGHT(lane) (uint8)(lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7))
#define WORD(k) slot_at(e, first + (lane + k) / SLOT_WORDS).words[k % SLOT_WORDS]
#define MOVED(k) words[lanes.s##k]

INLINE Slot *offer_batch(const Env *e, Slot *next, ulong first, uint marks) {
  UNROLL for (int lane = 0; lane < 32; lane += 8) {
    const uint eight = marks >> lane & 255;
    const uint8 words = EIGHT(WORD), lanes = convert_uint8(as_uchar8(marked_lanes[eight]));
    *(unaligned_uint8 *)next = EIGHT(MOVED);
    next = (Slot *)(next->words + popcount(eight));
  }
  return next;
}

#else

// Stores without asking, and moves on only if the element is kept: there is no branch to mispredict.
INLINE Slot *offer_batch(const Env *e, Slot *next, ulong first, uint marks) {
  _Pragma("unroll 4") for (uint k = 0; k < BATCH; k++) {
    *next = slot_at(e, first + k);
    next += marks >> k & 1;
  }
  return next;
}

#endif

// Returns how many elements are kept. Without `slots` it only counts them.
INLINE uint pack_block(const Env *e, Slot *slots, ulong i, ulong end) {
  Slot *next = slots;
  uint marked = 0;
  for (; i + BATCH <= end; i += BATCH) {
    const uint marks = mark_batch(e, i);
    marked += popcount(marks);
    if (slots && marks)
      next = offer_batch(e, next, i, marks);
  }
  uint count = marked / MARKS_EACH;
  _Pragma("unroll 1") for (; i < end; i++) {
    if (!is_kept(e, i))
      continue;
    if (slots)
      slots[count] = slot_at(e, i);
    count++;
  }
  return count;
}

INLINE void write_block(const Env *e, const Slot *slots, ulong place, ulong stop) {
  if (out_wide(e)) {
    for (; place % RUN && place < stop; place++)
      out_store(e, place, slots++->value);
    for (; place + RUN <= stop; place += RUN, slots += RUN) {
      out_t run[RUN];
      UNROLL for (int k = 0; k < RUN; k++) run[k] = slots[k].value;
      out_store_run(e, place, run);
    }
  }
  for (ulong k = 0; k < stop - place; k++)
    out_store(e, place + k, slots[k].value);
}

// A count is posted with one added, so that zero means none yet.
INLINE uint posted_count(const Env *e, volatile global uint *post, ulong start, ulong span) {
  for (int look = 0; look < PATIENCE; look++) {
    const uint seen = HOST_COMPILER ? *post : atomic_or(post, 0);
    if (seen)
      return seen - 1;
  }
  const uint count = pack_block(e, 0, start, start + span);
  atomic_xchg(post, count + 1);
  return count;
}

// `board` is the counter of tickets and then a post for each block, all zeros. A lone core needs none.
GROUP_KERNEL select_kept(ENV_PARAMS global uint *board, ulong n, ulong span, global const ulong *needed,
                         ulong capacity) {
  OPEN_ENV;
  const bool fits = output_fits(needed, capacity, n);
  Slot slots[PACKED] __attribute__((aligned(128)));
  // `place` is the total of the blocks before `passed`.
  for (ulong place = 0, passed = 0;; passed++) {
    const ulong block = board ? atomic_inc(board) : passed, start = block * span, end = min(start + span, n);
    if (start >= n)
      break;
    const uint count = pack_block(e, fits ? slots : 0, start, end);
    if (board)
      atomic_xchg(board + 1 + block, count + 1);
    for (; passed < block; passed++)
      place += posted_count(e, board + 1 + passed, passed * span, span);
    if (fits)
      write_block(e, slots, min(place, capacity), min(place + count, capacity));
    place += count;
    if (end == n)
      length_store(e, 0, place);
  }
  end_streams();
}
