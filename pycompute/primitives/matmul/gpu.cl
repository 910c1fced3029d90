// out[i] = a[i] @ b[i], where `a_step` and `b_step` elements lie between the matrices of the batch.

#include "matmul/numbers.cl"

#if DIRECT

GROUP_KERNEL multiply_directly(ENV_PARAMS ulong batch, ulong m, ulong k, ulong n, ulong a_step, ulong b_step) {
  OPEN_ENV;
  const ulong i = get_global_id(0), line = i / n, matrix = batch > 1 ? line / m : 0;
  const ulong row = line - matrix * m, column = i - line * n;
  if (line < batch * m)
    out_store(e, i, as_element(dot_product(e, matrix * a_step, matrix * b_step, row, column, m, k, n)));
}

#else

// DOWN x ACROSS work-items make one tile of the product, and each holds ROW_QUADS x COLUMN_QUADS blocks of 4 x 4 of
// it in registers. They go along k in slabs of DEPTH terms: they fetch the next slab of `a` and `b` into registers
// while they multiply the present one from local memory. Several small tiles share a work-group.
//
// The sum over k is cut into `parts` of `span` terms, and `out` is batch x parts x m x n.

#define TILE_THREADS (DOWN * ACROSS)
#define TILES_PER_GROUP (GROUP < TILE_THREADS ? 1 : GROUP / TILE_THREADS)
#define HEIGHT (4 * DOWN * ROW_QUADS)
#define WIDTH (4 * ACROSS * COLUMN_QUADS)
#define QUADS_FETCHED(side) DIVIDE_UP(side * DEPTH / 4, TILE_THREADS)

#if NUMBER_KIND == COMPLEX
typedef JOIN(SCALAR, 8) quad_t;
#else
typedef JOIN(SCALAR, 4) quad_t;
#endif

typedef union {
  quad_t all;
  number_t at[4];
} Quad;

// The spare quad of each term spreads a transposing store over the banks.
typedef struct {
  quad_t a[DEPTH][HEIGHT / 4 + 1], b[DEPTH][WIDTH / 4 + 1];
} Slab;

// One side of the product as one tile's work-items see it. Its lines are the rows of `a` or the columns of `b`.
typedef struct {
  ulong next;  // where the next slab starts
  ulong pitch; // between the rows of the matrix as it is stored
  uint lines;  // of the tile, within the matrix
  bool wide;
} Side;

INLINE Side side_at(bool along_k, bool wide, ulong first, ulong line, ulong lines, uint size, ulong term, ulong k) {
  const ulong pitch = along_k ? k : lines;
  return (Side){first + (along_k ? line * pitch + term : term * pitch + line), pitch, span_length(line, size, lines),
                wide && (first | pitch) % 4 == 0};
}

// A quad is four consecutive elements of memory: along k, or else of neighbouring lines. Whatever lies outside the
// matrix or beyond `terms` is zero.
INLINE void fetch_quads(bool whole, const Env *e, bool of_a, bool along_k, Side *side, uint size, uint terms,
                        uint member, Quad *quads) {
  const uint per_row = (along_k ? DEPTH : size) / 4;
  UNROLL for (uint turn = 0; turn < QUADS_FETCHED(size); turn++) {
    const uint number = turn * TILE_THREADS + member, major = number / per_row, minor = number % per_row * 4;
    const ulong i = side->next + major * side->pitch + minor;
    const uint count = major < (along_k ? side->lines : terms) ? sub_sat(along_k ? terms : side->lines, minor) : 0;
    a_t x[4];
    if (whole ? size * DEPTH / 4 % TILE_THREADS == 0 || number < size * DEPTH / 4 : side->wide && count >= 4) {
      of_a ? a_load_vector(e, i, x) : b_load_vector(e, i, x);
      UNROLL for (int j = 0; j < 4; j++) quads[turn].at[j] = as_number(x[j]);
    } else if (!whole) {
      UNROLL for (int j = 0; j < 4; j++)
        quads[turn].at[j] = j < count ? as_number(of_a ? a_load(e, i + j) : b_load(e, i + j)) : 0;
    }
  }
  side->next += along_k ? DEPTH : DEPTH * side->pitch;
}

INLINE void put_quads(bool along_k, local quad_t *slab, uint size, uint member, const Quad *quads) {
  const uint per_row = (along_k ? DEPTH : size) / 4;
  UNROLL for (uint turn = 0; turn < QUADS_FETCHED(size); turn++) {
    const uint number = turn * TILE_THREADS + member, major = number / per_row, minor = number % per_row;
    if (size * DEPTH / 4 % TILE_THREADS && number >= size * DEPTH / 4)
      continue;
    if (along_k)
      UNROLL for (int j = 0; j < 4; j++)
        ((local number_t *)slab)[(4 * minor + j) * (size + 4) + major] = quads[turn].at[j];
    else
      slab[major * (size / 4 + 1) + minor] = quads[turn].all;
  }
}

#define FETCH_SLAB(terms)                                                                                  \
  SPECIALISED(whole, fetch_quads(whole, e, true, !A_TRANSPOSED, &left, HEIGHT, terms, member, a_quads);    \
              fetch_quads(whole, e, false, B_TRANSPOSED, &right, WIDTH, terms, member, b_quads))

INLINE void multiply_slab(local const Slab *slab, uint y, uint x, number_t sums[4 * ROW_QUADS][4 * COLUMN_QUADS]) {
  UNROLL for (int term = 0; term < DEPTH; term++) {
    Quad left[ROW_QUADS], right[COLUMN_QUADS];
    UNROLL for (int q = 0; q < ROW_QUADS; q++) left[q].all = slab->a[term][q * DOWN + y];
    UNROLL for (int q = 0; q < COLUMN_QUADS; q++) right[q].all = slab->b[term][q * ACROSS + x];
    UNROLL for (int r = 0; r < 4 * ROW_QUADS; r++)
      UNROLL for (int c = 0; c < 4 * COLUMN_QUADS; c++)
        sums[r][c] = multiply_add(left[r / 4].at[r % 4], right[c / 4].at[c % 4], sums[r][c]);
  }
}

GROUP_KERNEL multiply_tiles(ENV_PARAMS ulong batch, ulong m, ulong k, ulong n, ulong a_step, ulong b_step, uint span,
                            ulong parts) {
  OPEN_ENV;
  local Slab slabs[TILES_PER_GROUP][BUFFERS];
  const uint own_tile = TILES_PER_GROUP > 1 ? ITEM / TILE_THREADS : 0, member = ITEM % TILE_THREADS;
  const bool has_tile = GROUP % TILE_THREADS == 0 || ITEM < TILES_PER_GROUP * TILE_THREADS;
  // Thirty-two neighbours cover 4 x 8 places, so that they read few different quads.
  const uint lanes_across = ACROSS < 8 ? ACROSS : 8;
  const uint x = member / (lanes_across * DOWN) * lanes_across + member % lanes_across;
  const uint y = member / lanes_across % DOWN;

  const ulong down = DIVIDE_UP(m, HEIGHT), across = DIVIDE_UP(n, WIDTH);
  const ulong task = (ulong)get_group_id(0) * TILES_PER_GROUP + own_tile;
  const ulong product = task / across / down, matrix = product / parts, start = product % parts * span;
  const ulong row = task / across % down * HEIGHT, column = task % across * WIDTH;
  const bool used = has_tile && matrix < batch;
  const uint terms = used ? span_length(start, span, k) : 0;
  Side left = side_at(!A_TRANSPOSED, a_wide(e), matrix * a_step, row, m, HEIGHT, start, k);
  Side right = side_at(B_TRANSPOSED, b_wide(e), matrix * b_step, column, n, WIDTH, start, k);
  const uint whole_terms = left.wide && right.wide && left.lines == HEIGHT && right.lines == WIDTH ? terms : 0;

  number_t sums[4 * ROW_QUADS][4 * COLUMN_QUADS];
  UNROLL for (int r = 0; r < 4 * ROW_QUADS; r++) UNROLL for (int c = 0; c < 4 * COLUMN_QUADS; c++) sums[r][c] = 0;
  Quad a_quads[QUADS_FETCHED(HEIGHT)], b_quads[QUADS_FETCHED(WIDTH)];
  bool whole = DEPTH <= whole_terms;
  FETCH_SLAB(min(terms, (uint)DEPTH))
  _Pragma("unroll 1") for (uint done = 0; done < span;) {
    local Slab *slab = &slabs[has_tile ? own_tile : 0][done / DEPTH % BUFFERS];
    if (has_tile) {
      put_quads(!A_TRANSPOSED, slab->a[0], HEIGHT, member, a_quads);
      put_quads(B_TRANSPOSED, slab->b[0], WIDTH, member, b_quads);
    }
    group_sync();
    done += DEPTH;
    whole = done + DEPTH <= whole_terms;
    FETCH_SLAB(min(sub_sat(terms, done), (uint)DEPTH))
    multiply_slab(slab, y, x, sums);
    if (BUFFERS == 1)
      group_sync();
  }

  const bool wide = out_wide(e) && n % 4 == 0;
  UNROLL for (int r = 0; r < 4 * ROW_QUADS; r++) UNROLL for (int q = 0; q < COLUMN_QUADS; q++) {
    const uint line = (r / 4 * DOWN + y) * 4 + r % 4, first = (q * ACROSS + x) * 4;
    const ulong i = (product * m + row + line) * n + column + first;
    const uint count = used && line < left.lines ? sub_sat(right.lines, first) : 0;
    a_t elements[4];
    UNROLL for (int j = 0; j < 4; j++) elements[j] = as_element(sums[r][4 * q + j]);
    if (wide && count)
      out_store_vector(e, i, elements);
    else
      UNROLL for (int j = 0; j < 4; j++) if (j < count) out_store(e, i + j, elements[j]);
  }
  end_together();
}

#endif
