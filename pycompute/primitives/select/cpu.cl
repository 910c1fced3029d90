// Writes `pick(x)` for each element x of `in` where `keep(x)`, in order, and their number to `length`.
//
// Cores draw blocks of `span` elements, at most PACKED, in order. A core packs its block in its cache, posts
// the count, and adds up those of the blocks before. It writes the block out while it packs its next, since
// memory reads and writes at once in little more time than it does either. If a count is late the core counts
// that block itself, so no core depends on another's progress.

#include "chunk/chunk.cl"
#include "select/cpu_pack.cl"
#include "group/clear.cl"

// The batches that are packed between two writes of the backlog.
#define BATCHES (IN_LANES ? 4 : 1)
#define STRIDE (BATCHES * BATCH)

// What is still to be written of a packed block.
typedef struct {
  const slot_t *next;
  ulong place, stop;
} Backlog;

INLINE void write_singly(const Env *e, Backlog *b, ulong count) {
  for (ulong k = 0; k < count; k++)
    out_store(e, b->place + k, value_of(b->next[k]));
  b->next += count;
  b->place += count;
}

// Writes up to `most` vectors. The place is a multiple of VECTOR_WIDTH.
INLINE void write_vectors(const Env *e, Backlog *b, ulong most) {
  const ulong vectors = min(most, (b->stop - b->place) / VECTOR_WIDTH);
  _Pragma("unroll 1") for (ulong left = vectors; left; left--, b->place += VECTOR_WIDTH, b->next += VECTOR_WIDTH) {
    out_t vector[VECTOR_WIDTH];
    UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) vector[k] = value_of(b->next[k]);
    if (out_wide(e))
      out_store_vector(e, b->place, vector);
    else
      UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) out_store(e, b->place + k, vector[k]);
  }
}

INLINE void write_all(const Env *e, Backlog *b) {
  write_vectors(e, b, PACKED);
  write_singly(e, b, b->stop - b->place);
}

INLINE bool load_slot(const Env *e, ulong i, slot_t *slot) {
  const in_t x = in_load(e, i);
  *slot = slot_of(pick(e, x));
  return keep(e, x);
}

// Returns false only if nothing is kept.
INLINE bool load_batch(const Env *e, ulong first, slot_t *batch, uchar marks[4]) {
  UNROLL for (int k = 0; k < BATCH; k += VECTOR_WIDTH) FETCH(in, first + k + PAGE_AHEAD);
  first = positive(first);
#if IN_LANES && OUT_BYTES <= 2
  // Small elements are tested in narrow lanes. A multiplication gathers eight such flags in its top byte.
  uchar flags[BATCH] __attribute__((aligned(BATCH)));
  _Pragma("unroll 1") for (ulong k = 0; k < BATCH; k++) flags[k] = load_slot(e, first + k, batch + k);
  UNROLL for (int k = 0; k < 4; k++) marks[k] = ((unaligned_ulong *)flags)[k] * 0x0102040810204080 >> 56;
  return true;
#else
  MARK_EACH(word, 0, load_slot(e, first + offset, batch + offset));
  UNROLL for (int k = 0; k < 4; k++) marks[k] = word >> 8 * k;
  return word;
#endif
}

INLINE slot_t *pack_stride(const Env *e, ulong first, slot_t *next) {
  slot_t batches[BATCHES][BATCH] __attribute__((aligned(128)));
  uchar marks[BATCHES][4];
  bool some = false;
  UNROLL for (int b = 0; b < BATCHES; b++) some |= load_batch(e, first + b * BATCH, batches[b], marks[b]);
  if (some)
    UNROLL for (int b = 0; b < BATCHES; b++) next = append_marked(next, batches[b], marks[b]);
  return next;
}

// Returns how many elements are kept. Writes the backlog at an even pace meanwhile.
INLINE uint pack_block(const Env *e, slot_t *slots, ulong i, ulong end, Backlog *backlog) {
  const ulong pace = DIVIDE_UP((backlog->stop - backlog->place) * STRIDE, (end - i) * VECTOR_WIDTH);
  slot_t *next = slots;
  while (i < end) {
    for (; i && i + STRIDE <= end; i += STRIDE) {
      next = pack_stride(e, i, next);
      write_vectors(e, backlog, pace);
    }
    _Pragma("unroll 1") for (const ulong stop = min(i + STRIDE, end); i < stop; i++)
      next += load_slot(e, i, next);
  }
  return next - slots;
}

// A count is posted with one added, so that zero means none yet.
INLINE uint posted_count(const Env *e, volatile global uint *post, ulong start, ulong span) {
  for (int look = 0; look < PATIENCE; look++) {
    const uint seen = HOST_COMPILER ? *post : atomic_or(post, 0);
    if (seen)
      return seen - 1;
  }
  uint count = 0;
  for (ulong k = 0; k < span; k++)
    count += keep(e, in_load(e, start + k));
  atomic_xchg(post, count + 1);
  return count;
}

// For so few elements that packing would save less time than a launch takes. It builds in a fraction of the time.
GROUP_KERNEL select_few(ENV_PARAMS ulong n, global const ulong *needed, ulong capacity) {
  OPEN_ENV;
  const ulong room = output_fits(needed, capacity, n) ? capacity : 0;
  ulong place = 0;
  _Pragma("unroll 1") for (ulong i = 0; i < n; i++) {
    slot_t slot;
    if (load_slot(e, i, &slot) && place++ < room)
      out_store(e, place - 1, value_of(slot));
  }
  length_store(e, 0, place);
}

// `status` is the counter of tickets and then a post for each block, all zeros. A lone core needs none.
GROUP_KERNEL select_kept(ENV_PARAMS global uint *status, ulong n, ulong span, global const ulong *needed,
                         ulong capacity) {
  OPEN_ENV;
  const ulong room = output_fits(needed, capacity, n) ? capacity : 0;
  slot_t slots[2][PACKED] __attribute__((aligned(128)));
  Backlog backlog = {slots[0], 0, 0};
  // `place` is the total of the blocks before `passed`.
  for (ulong place = 0, passed = 0, side = 0;; passed++, side ^= 1) {
    const ulong block = status ? atomic_inc(status) : passed, start = block * span, end = min(start + span, n);
    if (start >= n)
      break;
    const uint count = pack_block(e, slots[side], start, end, &backlog);
    if (status)
      atomic_xchg(status + 1 + block, count + 1);
    write_all(e, &backlog);
    for (; passed < block; passed++)
      place += posted_count(e, status + 1 + passed, passed * span, span);
    backlog = (Backlog){slots[side], min(place, room), min(place + count, room)};
    write_singly(e, &backlog, min(-backlog.place % VECTOR_WIDTH, backlog.stop - backlog.place));
    place += count;
    if (end == n)
      length_store(e, 0, place);
  }
  write_all(e, &backlog);
  end_streams();
}
