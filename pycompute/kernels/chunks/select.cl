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

#define IN_LANES (HOST_COMPILER && (OUT_BYTES == 1 || OUT_BYTES == 2 || OUT_BYTES == 4 || OUT_BYTES == 8))
#define MARKS_EACH (IN_LANES && OUT_BYTES == 8 ? 2 : 1)
#define BATCH (32 / MARKS_EACH)

#if IN_LANES

// An element waits in one or two 32-bit lanes, with a mark for each.
#if OUT_BYTES == 8
typedef ulong slot_t, bits_t;
#elif OUT_BYTES == 4
typedef uint slot_t, bits_t;
#elif OUT_BYTES == 2
typedef uint slot_t;
typedef ushort bits_t;
#else
typedef uint slot_t;
typedef uchar bits_t;
#endif

typedef union {
  bits_t bits;
  out_t value;
} Element;

INLINE slot_t slot_of(out_t value) {
  Element element = {0};
  element.value = value;
  return element.bits;
}

INLINE out_t value_of(slot_t slot) {
  const Element element = {(bits_t)slot};
  return element.value;
}

// Packs eight lanes in a register. Compilers find their instruction only in this spelled-out form.
INLINE void append_marked(slot_t *next, const slot_t *batch, uint marks) {
  typedef uint8 __attribute__((aligned(4), may_alias)) Lanes;
  UNROLL for (int step = 0; step < 4; step++) {
    const uint eight = marks >> 8 * step & 255;
    const uint8 x = ((const Lanes *)batch)[step], k = convert_uint8(as_uchar8(marked_lanes[eight]));
    *(Lanes *)next = (uint8)(x[k.s0], x[k.s1], x[k.s2], x[k.s3], x[k.s4], x[k.s5], x[k.s6], x[k.s7]);
    next = (slot_t *)((uint *)next + popcount(eight));
  }
}

#else

typedef out_t slot_t;
#define slot_of(value) (value)
#define value_of(slot) (slot)

// Stores without asking, and moves on only if the element is kept: there is no branch to mispredict.
INLINE void append_marked(slot_t *next, const slot_t *batch, uint marks) {
  _Pragma("unroll 4") for (uint k = 0; k < BATCH; k++) {
    *next = batch[k];
    next += marks >> k & 1;
  }
}

#endif

INLINE bool load_slot(const Env *e, ulong i, slot_t *slot) {
  const in_t x = in_load(e, i);
  *slot = slot_of(pick(e, x));
  return keep(e, x);
}

// `first` is positive. Showing the compiler that frees a view of neighbours of its one branch.
INLINE uint load_batch(const Env *e, ulong first, slot_t *batch) {
#if ADDRESSABLE
  UNROLL for (int k = 0; k < BATCH; k += RUN) PREFETCH(in_address(e, first + k + PAGE_AHEAD), false);
#endif
  const ulong before = (first - 1) & (LONG_MAX >> 1);
  MARK_EACH(marks, 0, BATCH, MARKS_EACH, load_slot(e, before + offset + 1, batch + offset));
  return marks;
}

// Returns how many elements are kept. Without `slots` it only counts them.
INLINE uint pack_block(const Env *e, slot_t *slots, ulong i, ulong end) {
  slot_t batch[BATCH] __attribute__((aligned(128)));
  ulong count = 0;
  while (i < end) {
    for (; i && i + BATCH <= end; i += BATCH) {
      const uint marks = load_batch(e, i, batch);
      if (slots && marks)
        append_marked(slots + count, batch, marks);
      count += popcount(marks) / MARKS_EACH;
    }
    _Pragma("unroll 1") for (const ulong stop = min(i + BATCH, end); i < stop; i++)
      count += load_slot(e, i, slots ? slots + count : batch);
  }
  return count;
}

INLINE void write_block(const Env *e, const slot_t *slots, ulong place, ulong stop) {
  if (out_wide(e)) {
    for (; place % RUN && place < stop; place++)
      out_store(e, place, value_of(*slots++));
    for (; place + RUN <= stop; place += RUN, slots += RUN) {
      out_t run[RUN];
      UNROLL for (int k = 0; k < RUN; k++) run[k] = value_of(slots[k]);
      out_store_run(e, place, run);
    }
  }
  for (ulong k = 0; k < stop - place; k++)
    out_store(e, place + k, value_of(slots[k]));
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
  slot_t slots[PACKED] __attribute__((aligned(128)));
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
