// Runs the phases of steps.py on one row at a time, which stays in the core's cache. SHORT_ROWS go in batches, and
// the values of their rows and columns are spread over their elements, so that each phase is one vector loop.

#include "chunk/chunk.cl"

// Compilers vectorise a loop reliably only if it is not unrolled first.
#define EACH(k, count) _Pragma("unroll 1") for (ulong k = 0; k < (count); k++)
#define EACH_VECTOR

// See `vectorises_calls_on_request` in opencl/quirks.py.
#if VECTOR_CALLS
#undef CHUNK
#define CHUNK get_group_id(0)
#undef GROUP_KERNEL
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
#define EACH_ELEMENT                                                                                       \
  _Pragma("clang loop vectorize(assume_safety) vectorize_width(16) unroll(disable)")                       \
  for (ulong k = 0; k < length; k++)
#else
#define EACH_ELEMENT EACH(k, length)
#endif

#define AT k
#define ARRAY(type, name, length) type name[length] __attribute__((aligned(64)));
#define ELEMENTS(type, name) ARRAY(type, name, CAPACITY + 16)
#define DECLARE_FOLD(type, name)

#define OPEN_MEMBER(type, name, range)
#define MEMBER_AT(name, range) range##_load(e, first + k)

// The first fold prefetches the members as it goes.
#define FETCH_MEMBER(range) FETCH(range, first + 2 * PAGE_AHEAD + fetched);
#define FETCH_AHEAD(start, count)                                                                          \
  for (ulong fetched = start; fetched < (start) + (count); fetched += VECTOR_WIDTH) { ALL_FETCHES }

#define OPEN_STAGED(type, name, range)                                                                     \
  ELEMENTS(type, name)                                                                                     \
  for (ulong passed = 0, staged; passed < length; passed += staged) {                                      \
    range##_stage_t stage;                                                                                 \
    staged = range##_stage(e, first + passed, min(length - passed, (ulong)STAGE_LENGTH), &stage);          \
    EACH(k, staged) name[passed + k] = range##_staged(e, &stage, first + passed, k);                       \
  }

#define COLUMN_VECTOR(type, name, range)

#if SHORT_ROWS

#define ROW_INDEX (row + r)
#define ROW_VALUE(type, name, value)                                                                       \
  ARRAY(type, name, CAPACITY / 2)                                                                          \
  EACH(r, count) name[r] = value;
#define OF_ROW(name) name[r]

// A row is filled in whole blocks, and the next row overwrites what is left over.
#define SPREAD(type, name)                                                                                 \
  ELEMENTS(type, name##_spread)                                                                            \
  EACH(r, count) {                                                                                         \
    const type value = name[r];                                                                            \
    _Pragma("unroll 1") for (ulong block = 0; block < n; block += 16)                                      \
      EACH(k, 16) name##_spread[r * n + block + k] = value;                                                \
  }
#define SPREAD_AT(name) name##_spread[k]

#define DECLARE_COLUMN(type, name, range)                                                                  \
  ELEMENTS(type, name)                                                                                     \
  EACH(r, min(batch, rows)) EACH(k, n) name[r * n + k] = range##_load(e, k);
#define COLUMN_AT(name, range) name[k]

// Both folds combine in the order of reduce_axis/cpu.cl, which computes a fold that is not fused.
#define FOLD(type, name, op, element, is_first)                                                            \
  ELEMENTS(type, name)                                                                                     \
  {                                                                                                        \
    ulong left = n;                                                                                        \
    if (is_first)                                                                                          \
      FETCH_AHEAD(0, length)                                                                               \
    if (left % 2)                                                                                          \
      EACH(k, length) name[k] = element;                                                                   \
    else {                                                                                                 \
      left /= 2;                                                                                           \
      EACH(pair, length / 2) {                                                                             \
        ulong k = 2 * pair;                                                                                \
        const type even = element;                                                                         \
        k++;                                                                                               \
        name[pair] = op(e, even, element);                                                                 \
      }                                                                                                    \
    }                                                                                                      \
    for (; left % 2 == 0; left /= 2) {                                                                     \
      ARRAY(type, pairs, CAPACITY / 2)                                                                     \
      EACH(k, count * left / 2) pairs[k] = op(e, name[2 * k], name[2 * k + 1]);                            \
      if (left % 4 == 0) {                                                                                 \
        left /= 2;                                                                                         \
        EACH(k, count * left / 2) name[k] = op(e, pairs[2 * k], pairs[2 * k + 1]);                         \
      } else                                                                                               \
        EACH(k, count * left / 2) name[k] = pairs[k];                                                      \
    }                                                                                                      \
    for (ulong r = 0; left > 1 && r < count; r++) {                                                        \
      type total = name[r * left];                                                                         \
      CLANG_PRAGMA("clang loop vectorize(disable) unroll(disable)")                                        \
      for (ulong k = 1; k < left; k++)                                                                     \
        total = op(e, total, name[r * left + k]);                                                          \
      name[r] = total;                                                                                     \
    }                                                                                                      \
  }

#define STORE_ROWS(name) EACH(r, count) out_store(e, row + r, name[r]);

#else

#define ROW_INDEX row
#define ROW_VALUE(type, name, value) const type name = value;
#define OF_ROW(name) name
#define SPREAD(type, name)
#define SPREAD_AT(name) name
#define DECLARE_COLUMN(type, name, range)
#define COLUMN_AT(name, range) range##_load(e, k)

#define LANES 32
#define BLOCK (32 * LANES)
// Intel's compiler gathers the lanes one by one if it can tell that `start` is a multiple of LANES.
#define UNKNOWN_ZERO (n >> 32)
#define EACH_LANE(start, count, fetches, statement)                                                        \
  {                                                                                                        \
    if (fetches)                                                                                           \
      FETCH_AHEAD(start, LANES)                                                                            \
    EACH(lane, count) {                                                                                    \
      const ulong k = (start) + UNKNOWN_ZERO + lane;                                                       \
      statement;                                                                                           \
    }                                                                                                      \
  }

#define FOLD(type, name, op, element, is_first)                                                            \
  type name;                                                                                               \
  {                                                                                                        \
    ARRAY(type, block, LANES) ARRAY(type, earlier, LANES)                                                  \
    const ulong whole = n / LANES * LANES;                                                                 \
    for (ulong start = 0; start < whole; start += BLOCK) {                                                 \
      if (start == BLOCK)                                                                                  \
        EACH(lane, LANES) earlier[lane] = block[lane];                                                     \
      else if (start)                                                                                      \
        EACH(lane, LANES) earlier[lane] = op(e, earlier[lane], block[lane]);                               \
      EACH_LANE(start, LANES, is_first, block[lane] = element)                                             \
      for (ulong step = start + LANES; step < min(start + BLOCK, whole); step += LANES)                    \
        EACH_LANE(step, LANES, is_first, block[lane] = op(e, block[lane], element))                        \
    }                                                                                                      \
    EACH_LANE(whole, n - whole, is_first, block[lane] = op(e, block[lane], element))                       \
    if (whole > BLOCK)                                                                                     \
      EACH(lane, LANES) block[lane] = op(e, earlier[lane], block[lane]);                                   \
    EACH(lane, 16) block[lane] = op(e, block[lane], block[lane + 16]);                                     \
    EACH(lane, 8) block[lane] = op(e, block[lane], block[lane + 8]);                                       \
    EACH(lane, 4) block[lane] = op(e, block[lane], block[lane + 4]);                                       \
    name = op(e, op(e, block[0], block[2]), op(e, block[1], block[3]));                                    \
  }

#define STORE_ROWS(name) out_store(e, row, name);

#endif

// A cache line that is only partly streamed is slow, so the start of a vector waits here for the next row.
typedef struct {
  out_t x[VECTOR_WIDTH];
  ulong count;
} Pending;

INLINE void store_elements(const Env *e, ulong first, ulong length, const out_t *x, Pending *pending) {
  if (!(STREAMS && out_wide(e))) {
    EACH(k, length) out_store(e, first + k, x[k]);
    return;
  }
  ulong done = min(-first % VECTOR_WIDTH, length);
  if (pending->count) {
    EACH(k, done) pending->x[pending->count + k] = x[k];
    pending->count = (pending->count + done) % VECTOR_WIDTH;
    if (!pending->count)
      out_store_vector(e, first + done - VECTOR_WIDTH, pending->x);
  } else
    EACH(k, done) out_store(e, first + k, x[k]);
  for (; done + VECTOR_WIDTH <= length; done += VECTOR_WIDTH)
    out_store_vector(e, first + done, x + done);
  EACH(k, length - done) pending->x[k] = x[done + k];
  pending->count += length - done;
}

#define STORE_ELEMENTS(name) store_elements(e, first, length, name, &pending);

GROUP_KERNEL fused_rows(ENV_PARAMS ulong rows, ulong n, ulong each) {
  OPEN_ENV;
  const ulong end = min((CHUNK + 1) * each, rows), batch = SHORT_ROWS ? CAPACITY / n : 1;
  Pending pending;
  pending.count = 0;
  ALL_DECLARATIONS
  for (ulong row = CHUNK * each; row < end; row += batch) {
    const ulong count = SHORT_ROWS ? min(batch, end - row) : 1, first = row * n, length = count * n;
    ALL_PHASES
  }
  EACH(k, pending.count) out_store(e, end * n - pending.count + k, pending.x[k]);
  end_streams();
}
