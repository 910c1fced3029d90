// out[b, c, r] = in[b, r, c], through a tile in local memory, so that both sides are coalesced.
//
// A tile's three extents are powers of two: a thin matrix gets a thin tile, and small matrices share one. A
// position in the tile is then three bit fields, and a work-item's positions are its own bits plus a constant.

// Logarithms are rounded down, so some work-items may be idle.
#define LOG_16(x) ((x) >= 8 ? 3 : (x) >= 4 ? 2 : (x) >= 2)
#define LOG(x) ((x) >= 256 ? 8 + LOG_16((x) >> 8) : (x) >= 16 ? 4 + LOG_16((x) >> 4) : LOG_16(x))
#define WORKERS (1u << LOG(GROUP))
#define TURNS (1u << LOG(ITEMS_PER_THREAD))
#define TILE_BITS (LOG(GROUP) + LOG(ITEMS_PER_THREAD))
#define TILE_PLACES (1u << TILE_BITS)

typedef struct {
  uint matrix, major, minor;
} Fields;

INLINE Fields fields_of(uint position, uint major_bits, uint minor_bits) {
  const uint rest = position >> minor_bits;
  return (Fields){rest >> major_bits, rest & ((1u << major_bits) - 1), position & ((1u << minor_bits) - 1)};
}

// One spare place for every row, or every 32 places of shorter rows, spreads a column over the banks.
INLINE uint padded(uint position, uint column_bits) { return position + (position >> max(column_bits, 5u)); }

INLINE uint turned(Fields at, uint row_bits, uint column_bits) {
  return padded((at.matrix << row_bits | at.minor) << column_bits | at.major, column_bits);
}

INLINE bool is_within(Fields own, Fields turn, Fields extents) {
  return own.matrix + turn.matrix < extents.matrix && own.major + turn.major < extents.major &&
         own.minor + turn.minor < extents.minor;
}

INLINE ulong offset_of(Fields at, ulong matrix_size, ulong pitch) {
  return at.matrix * matrix_size + at.major * pitch + at.minor;
}

GROUP_KERNEL transpose(ENV_PARAMS ulong batch, ulong rows, ulong columns) {
  OPEN_ENV;
  local in_t tile[TILE_PLACES + TILE_PLACES / 32];
  // The host chose the bits for the tile that it expected, and a work-group may have turned out smaller.
  const uint column_bits = COLUMN_BITS < TILE_BITS ? COLUMN_BITS : TILE_BITS;
  const uint row_bits = ROW_BITS < TILE_BITS - column_bits ? ROW_BITS : TILE_BITS - column_bits;
  const uint matrix_bits = TILE_BITS - row_bits - column_bits, group = get_group_id(0);
  const uint down = ((rows - 1) >> row_bits) + 1, across = ((columns - 1) >> column_bits) + 1;
  const ulong matrix = (ulong)(group / down / across) << matrix_bits, size = rows * columns;
  const ulong row = (ulong)(group % down) << row_bits, column = (ulong)(group / down % across) << column_bits;
  const Fields extents = {ITEM < WORKERS ? span_length(matrix, 1u << matrix_bits, batch) : 0,
                          span_length(row, 1u << row_bits, rows), span_length(column, 1u << column_bits, columns)};

  Fields own = fields_of(ITEM % WORKERS, row_bits, column_bits);
  const ulong from = matrix * size + row * columns + column + offset_of(own, size, columns);
  in_t x[TURNS];
  UNROLL for (uint k = 0; k < TURNS; k++) {
    const Fields turn = fields_of(k * WORKERS, row_bits, column_bits);
    if (is_within(own, turn, extents))
      x[k] = in_load(e, from + offset_of(turn, size, columns));
  }
  UNROLL for (uint k = 0; k < TURNS; k++) if (ITEM < WORKERS)
    tile[padded(ITEM, column_bits) + padded(k * WORKERS, column_bits)] = x[k];
  group_sync();

  own = fields_of(ITEM % WORKERS, column_bits, row_bits);
  const ulong to = matrix * size + column * rows + row + offset_of(own, size, rows);
  UNROLL for (uint k = 0; k < TURNS; k++) {
    const Fields turn = fields_of(k * WORKERS, column_bits, row_bits);
    if (is_within(own, turn, (Fields){extents.matrix, extents.minor, extents.major}))
      out_store(e, to + offset_of(turn, size, rows),
                tile[turned(own, row_bits, column_bits) + turned(turn, row_bits, column_bits)]);
  }
  end_together();
}
