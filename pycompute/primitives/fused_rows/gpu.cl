// Runs the phases of steps.py on rows of `vectors` vectors. A row has 2^`bits` work-items, which take its vectors
// in turn and hold them in registers. Each has a copy of every value of its row.

// A work-item has at least half of its ROWS vectors, and with FULL all of them.
#define EACH_VECTOR UNROLL for (int held = 0; held < ROWS; held++) if (FULL || 2 * held < ROWS || held < count)
#define EACH_ELEMENT UNROLL for (int k = 0; k < VECTOR_WIDTH; k++)
#define AT (held * VECTOR_WIDTH + k)
#define COLUMN_INDEX ((member + (held << bits)) * VECTOR_WIDTH)
#define ROW_INDEX row

#define ELEMENTS(type, name) type name[ITEMS_PER_THREAD];

#define OPEN_MEMBER(type, name, range)                                                                     \
  ELEMENTS(type, name)                                                                                     \
  if (VECTOR_WIDTH > 1 && range##_wide(e)) {                                                               \
    EACH_VECTOR range##_load_vector(e, first + COLUMN_INDEX, name + held * VECTOR_WIDTH);                  \
  } else {                                                                                                 \
    EACH_VECTOR EACH_ELEMENT name[AT] = range##_load(e, first + COLUMN_INDEX + k);                         \
  }
#define OPEN_STAGED OPEN_MEMBER
#define MEMBER_AT(name, range) name[AT]

// Every row reads the same columns, so they come from a cache and are not held.
#define DECLARE_COLUMN(type, name, range)
#define COLUMN_VECTOR(type, name, range)                                                                   \
  type name[VECTOR_WIDTH];                                                                                 \
  if (VECTOR_WIDTH > 1 && range##_wide(e))                                                                 \
    range##_load_vector(e, COLUMN_INDEX, name);                                                            \
  else                                                                                                     \
    EACH_ELEMENT name[k] = range##_load(e, COLUMN_INDEX + k);
#define COLUMN_AT(name, range) name[k]

#define ROW_VALUE(type, name, value) const type name = value;
#define OF_ROW(name) name
#define SPREAD(type, name)
#define SPREAD_AT(name) name

// JOIN_SHARES gives all of a row's work-items the first one's total, since even a maximum of two zeros depends on
// their order.
#if PTX

#include "axis/gpu_shuffle.cl"

#define DECLARE_FOLD(type, name) local type name##_shares[GROUP / WARP];

#define JOIN_LANES(type, name, op, lanes)                                                                  \
  UNROLL for (uint distance = 1; distance < WARP; distance *= 2) {                                         \
    if (distance >= (lanes))                                                                               \
      break;                                                                                               \
    type other;                                                                                            \
    SHUFFLE(type, other, word_from_lane, name, LANE ^ distance)                                            \
    name = op(e, name, other);                                                                             \
  }

#define JOIN_SHARES(type, name, op)                                                                        \
  JOIN_LANES(type, name, op, along)                                                                        \
  if (along > WARP) {                                                                                      \
    if (LANE == 0)                                                                                         \
      name##_shares[WARP_ID] = name;                                                                       \
    group_sync();                                                                                          \
    name = name##_shares[(ITEM - member) / WARP + (LANE & (along / WARP - 1))];                            \
    JOIN_LANES(type, name, op, along / WARP)                                                               \
  }                                                                                                        \
  SHUFFLE(type, name, word_from_lane, name, LANE & -along)

#else

#define DECLARE_FOLD(type, name) local type name##_shares[GROUP];

#define JOIN_SHARES(type, name, op)                                                                        \
  name##_shares[ITEM] = name;                                                                              \
  group_sync();                                                                                            \
  for (uint distance = along / 2; distance; distance /= 2) {                                               \
    if (member < distance)                                                                                 \
      name##_shares[ITEM] = op(e, name##_shares[ITEM], name##_shares[ITEM + distance]);                    \
    group_sync();                                                                                          \
  }                                                                                                        \
  name = name##_shares[ITEM - member];

#endif

#define FOLD(type, name, op, element, is_first)                                                            \
  type name;                                                                                               \
  EACH_VECTOR {                                                                                            \
    type part;                                                                                             \
    EACH_ELEMENT part = k ? op(e, part, element) : element;                                                \
    name = held ? op(e, name, part) : part;                                                                \
  }                                                                                                        \
  JOIN_SHARES(type, name, op)

#define STORE_ROWS(name)                                                                                   \
  if (is_own && member == 0)                                                                               \
    out_store(e, row, name);

#define STORE_ELEMENTS(name)                                                                               \
  if (is_own && VECTOR_WIDTH > 1 && out_wide(e)) {                                                         \
    EACH_VECTOR out_store_vector(e, first + COLUMN_INDEX, name + held * VECTOR_WIDTH);                     \
  } else if (is_own) {                                                                                     \
    EACH_VECTOR EACH_ELEMENT out_store(e, first + COLUMN_INDEX + k, name[AT]);                             \
  }

// A work-group takes TURNS batches of rows. Work-items past the last row repeat it, so that no step sees a value
// that no element has.
GROUP_KERNEL fused_rows(ENV_PARAMS ulong rows, uint vectors, uint bits) {
  OPEN_ENV;
  ALL_DECLARATIONS
  const uint along = 1u << bits, member = ITEM & (along - 1), count = (vectors - member + along - 1) >> bits;
  ulong place = (ulong)get_group_id(0) * TURNS * (GROUP >> bits) + (ITEM >> bits);
  _Pragma("unroll 1") for (uint turn = 0; turn < TURNS; turn++, place += GROUP >> bits) {
    const bool is_own = place < rows;
    const ulong row = is_own ? place : rows - 1, first = row * vectors * VECTOR_WIDTH;
    ALL_PHASES
    // With TURNS, a row lies within a warp, whose shuffles need no barrier.
    if (!PTX)
      group_sync();
  }
}
