// A slice is `size` consecutive slots of a direct table, from `lowest`, which one work-group holds in local memory.
// `size` is a multiple of 64.
//
// Of a float sum it holds only the usual limb. Other floats are rare, and go straight to the table. A double's low
// piece has an entry too, which stands PIECE_BITS below that limb.

#define LOCAL_ROWS(c, kind) +PIECES(kind) * HALVES(kind)
#define ENTRY_WORDS (0 COLUMNS(LOCAL_ROWS))

// `seen` has a bit for each slot whose first entry may be zero although it has a row.
#define OPEN_SLICE                                                                                                     \
  local ulong room[CACHE_BYTES / 8];                                                                                   \
  local uint *seen = (local uint *)room + ENTRY_WORDS * size;                                                          \
  EACH_IN_GROUP(k, ENTRY_WORDS * size / 2 + size / 64) room[k] = 0;                                                    \
  group_sync()

// Adds a float to its entries if it belongs in the usual limb, and tells whether it does.
INLINE bool add_locally(local uint *rows, uint size, uint entry, const Column *column, int kind, ulong word,
                       bool *is_nonzero) {
  const int base = column->lowest + (column->usual - 1) * column->radix - (kind == DOUBLE_SUM ? PIECE_BITS : 0);
  const int least = max(base, (int)column->lowest), end = min(base + (int)column->radix, (int)NOT_FINITE(kind));
  const uint high = HIGH_WORD(kind, word), low = LOW_WORD(kind, word), one = 1u << TOP_BITS(kind);
  const int biased = high >> TOP_BITS(kind) & NOT_FINITE(kind), top = (high & (one - 1)) | one;
  if (biased < least || biased >= end)
    return false;
  const int scale = (high >> 31 ? -1 : 1) * (1 << (biased - base));
  const int digits = kind == FLOAT_SUM ? top : top << (32 - PIECE_BITS) | low >> PIECE_BITS;
  *is_nonzero = update_local(rows, size, entry, kind, (long)digits * scale);
  if (kind == DOUBLE_SUM)
    update_local(rows + 2 * size, size, entry, kind, (long)(int)(low % (1u << PIECE_BITS)) * scale);
  return true;
}

// Updates column c of the slot `entry` with `word`. `rows` steps through the columns.
#define UPDATE_SLICE(c, kind, word)                                                                                    \
  {                                                                                                                    \
    bool is_nonzero = false;                                                                                           \
    if (kind < FLOAT_SUM)                                                                                              \
      is_nonzero = update_local(rows, size, entry, kind, word);                                                        \
    else if (!add_locally(rows, size, entry, columns + c, kind, word, &is_nonzero))                                    \
      ROLLED for (int piece = 0; piece < PIECES(kind); piece++) {                                                      \
        const Term term = full_term(columns, status, c, kind, piece, word);                                            \
        if (term.amount)                                                                                               \
          update_global(CELL_AT(lowest + entry, columns[c].first + term.cell), kind, term.amount);                     \
      }                                                                                                                \
    if (c == 0 && !is_nonzero)                                                                                         \
      atomic_or(seen + entry / 32, 1u << entry % 32);                                                                  \
    rows += (LOCAL_ROWS(c, kind)) * size;                                                                              \
  }

// The entry for a double's low piece starts this many limbs below the usual one, and then so many bits up. If there is
// no such limb, the bits for it are zero.
#define LOW_LIMBS DIVIDE_UP(PIECE_BITS, radix)
#define LOW_SHIFT (LOW_LIMBS * radix - PIECE_BITS)

#define FLUSH_SLICE(c, kind)                                                                                           \
  {                                                                                                                    \
    const uint cell = columns[c].first + columns[c].usual;                                                             \
    const ulong top = local_cell(rows, size, entry, kind);                                                             \
    const long low = kind == DOUBLE_SUM ? local_cell(rows + 2 * size, size, entry, kind) : 0;                          \
    is_seen |= top != 0;                                                                                               \
    if (top)                                                                                                           \
      update_global(CELL_AT(lowest + entry, cell), kind, top);                                                         \
    if (low) {                                                                                                         \
      update_global(CELL_AT(lowest + entry, cell - LOW_LIMBS), kind, (ulong)low << LOW_SHIFT & ((1 << radix) - 1));    \
      update_global(CELL_AT(lowest + entry, cell - LOW_LIMBS + 1), kind, low >> (radix - LOW_SHIFT));                  \
    }                                                                                                                  \
    rows += (LOCAL_ROWS(c, kind)) * size;                                                                              \
  }

// Adds the slice to the table.
#define CLOSE_SLICE                                                                                                    \
  group_sync();                                                                                                        \
  EACH_IN_GROUP(entry, size) {                                                                                         \
    local const uint *rows = (local const uint *)room;                                                                 \
    bool is_seen = seen[entry / 32] >> entry % 32 & 1;                                                                 \
    COLUMNS(FLUSH_SLICE)                                                                                               \
    if (is_seen)                                                                                                       \
      atomic_and(mark_of(&table, lowest + entry), 0);                                                                  \
  }                                                                                                                    \
  end_together()
