// Folds `in` by `op` between each two `offsets`, as a segmented scan. A piece (see boundaries.cl) is a tile.
// Each work-group walks the tiles of one span and writes the segments that lie within it. One that
// crosses into the span is finished by a look-back, or else by `join_spans`. Each element is read once.

#include "boundaries.cl"

// Stands for some consecutive elements: whether a segment starts among them, and the fold since the last does.
typedef struct {
  in_t open;
  uint restarts;
} item_t;

INLINE item_t combine(const Env *e, item_t a, item_t b) {
  if (!b.restarts)
    b.open = op(e, a.open, b.open);
  b.restarts |= a.restarts;
  return b;
}

#include "group/tile_scan.cl"
#if ONE_PASS
#include "group/look_back.cl"
#endif

typedef struct {
  item_t all;
  in_t lead; // the fold before the span's first boundary, if there is an element there
} Summary;

typedef struct {
  TileScan scan;
  uint heads[ROWS * GROUP]; // bit k: a boundary lies before element k of the run
  in_t ended[TILE + 1];     // at each boundary's place, the fold of what it ends
  in_t lead;
} Shared;

INLINE void mark_heads(const Env *e, local Shared *m, ulong first, uint count, ulong low, ulong high) {
  for (ulong boundary = low + ITEM; boundary < high; boundary += GROUP) {
    const uint place = offset_at(e, boundary) - first;
    if (place < count)
      atomic_or(m->heads + place / RUN, 1u << place % RUN);
  }
}

INLINE void total_runs(bool whole, const Env *e, local Shared *m, in_t x[ROWS][RUN], uint count) {
  UNROLL for (int row = 0; row < ROWS; row++) if (whole || run_start(row) < count) {
    item_t total = {x[row][0], m->heads[run_number(row)]};
    UNROLL for (int k = 1; k < RUN; k++) if (whole || run_start(row) + k < count)
      total.open = total.restarts >> k & 1 ? x[row][k] : op(e, total.open, x[row][k]);
    m->scan.runs[run_number(row)] = total;
  }
}

// Fills `ended`, and clears the marks for the next tile. `prefix` counts only if the tile is not the `leading` one.
INLINE void note_ends(const Env *e, local Shared *m, in_t x[ROWS][RUN], item_t prefix, bool leading) {
  UNROLL for (int row = 0; row < ROWS; row++) {
    const uint heads = m->heads[run_number(row)];
    if (!heads)
      continue;
    m->heads[run_number(row)] = 0;
    item_t carry = prefix;
    if (row || ITEM) {
      const item_t before = m->scan.runs[run_number(row) - 1];
      carry = leading ? before : combine(e, prefix, before);
    }
    UNROLL for (int k = 0; k < RUN; k++) if (heads >> k) {
      const bool head = heads >> k & 1;
      if (head)
        m->ended[run_start(row) + k] = carry.open;
      const bool afresh = head || (!row && !k && !ITEM && leading);
      carry.open = afresh ? x[row][k] : op(e, carry.open, x[row][k]);
    }
  }
}

// Neighbouring work-items write neighbouring segments.
INLINE void write_segments(const Env *e, local Shared *m, ulong start, ulong first, ulong low, ulong high) {
  for (ulong boundary = max(low, (ulong)1) + ITEM; boundary < high; boundary += GROUP) {
    const ulong from = offset_at(e, boundary - 1), to = offset_at(e, boundary);
    if (from == to)
      end_empty_segment(e, boundary);
    else if (from >= start)
      end_segment(e, boundary, m->ended[to - first]);
    else
      m->lead = m->ended[to - first];
  }
}

INLINE void load_tile(const Env *e, in_t x[ROWS][RUN], ulong first, ulong end) {
  const uint count = first < end ? span_length(first, TILE, end) : 0;
  const bool whole = count == TILE && in_wide(e);
  SPECIALISED(whole, LOAD_TILE(in, x, first, count, whole))
}

// Each tile is loaded while the one before is scanned, since that takes longer than a load.
INLINE item_t fold_span(const Env *e, local Shared *m, global const ulong *owned, ulong start, ulong end) {
  item_t prefix = {in_load(e, start), 0};
  in_t next[ROWS][RUN];
  load_tile(e, next, start, end);
  UNROLL for (int row = 0; row < ROWS; row++) m->heads[run_number(row)] = 0;
  group_sync();

  owned += start / TILE;
  for (ulong first = start; first < end; first += TILE, owned++) {
    const uint count = span_length(first, TILE, end), runs = DIVIDE_UP(count, RUN);
    const ulong low = owned[0], high = owned[1];
    const bool whole = count == TILE, leading = first == start;
    mark_heads(e, m, first, count, low, high);
    in_t x[ROWS][RUN];
    UNROLL for (int k = 0; k < EACH; k++) x[k / RUN][k % RUN] = next[k / RUN][k % RUN];
    load_tile(e, next, first + TILE, end);
    group_sync();

    SPECIALISED(whole, total_runs(whole, e, m, x, count))
    item_t before;
    const item_t total = fold_runs(e, &m->scan, runs, &before);
    if (low < high)
      scan_runs(e, &m->scan, runs, before);
    group_sync();

    if (low < high)
      note_ends(e, m, x, prefix, leading);
    prefix = leading ? total : combine(e, prefix, total);
    if (ITEM == 0)
      m->ended[count] = prefix.open;
    group_sync();
    write_segments(e, m, start, first, low, high);
  }
  return prefix;
}

// Ends the segment that runs into a span, if the span holds its end. `carry` stands for all before the span.
INLINE void end_crossing(const Env *e, global const ulong *owned, ulong start, ulong end, item_t carry,
                         in_t lead) {
  const ulong boundary = owned[start / TILE];
  if (boundary && boundary < owned[DIVIDE_UP(end, TILE)])
    end_segment(e, boundary, offset_at(e, boundary) > start ? op(e, carry.open, lead) : carry.open);
}

#if PTX

// Does the work of `locate` for one tile, by counting, and returns the number of bad offsets. Neighbours write
// the same numbers to the places in `owned` that they share.
INLINE uint locate_own(const Env *e, local uint found[3], global ulong *owned, uint tile, ulong n, uint checked) {
  if (ITEM < 3)
    found[ITEM] = 0;
  group_sync();
  const ulong first = tile * (ulong)TILE, end = first + TILE < n ? first + TILE : ULONG_MAX;
  uint own[3] = {0, 0, 0};
  for (uint k = ITEM; k < checked; k += GROUP) {
    own[0] += offset_at(e, k) < first;
    own[1] += offset_at(e, k) < end;
    own[2] += bad_load(e, k);
  }
  UNROLL for (int k = 0; k < 3; k++) if (own[k]) atomic_add(found + k, own[k]);
  group_sync();
  if (ITEM < 2)
    owned[tile + ITEM] = found[ITEM];
  if (ITEM == 0 && tile == 0)
    faults_store(e, 0, found[2]);
  return found[2];
}

#endif

// If any offsets are to be `checked`, `locate` has not run, and a span is one tile.
GROUP_KERNEL fold_segments(ENV_PARAMS global ulong *owned, global void *state, ulong n, ulong span,
                           uint checked) {
  OPEN_ENV;
  local Shared m;
#if ONE_PASS
  local LookBack look_back;
  const Turn turn = take_turn(&look_back, state);
  const uint number = turn.tile;
#else
  const uint number = get_group_id(0);
#endif
#if PTX
  local uint found[3];
  const bool faulty = checked ? locate_own(e, found, owned, number, n, checked) : faults_load(e, 0) != 0;
#else
  const bool faulty = faults_load(e, 0);
#endif
  const ulong start = number * span, end = faulty ? start : min(start + span, n);
  const item_t total = fold_span(e, &m, owned, start, end);
#if ONE_PASS
  announce_total(turn, total);
  const item_t carry = tile_prefix(e, &look_back, turn, total);
  if (ITEM == 0 && start < end)
    end_crossing(e, owned, start, end, carry, m.lead);
#else
  group_sync();
  if (ITEM == 0)
    ((global Summary *)state)[number] = (Summary){total, m.lead};
#endif
}

#if !ONE_PASS

// Each work-item takes some consecutive spans, and ends the segment that runs into each.
GROUP_KERNEL join_spans(ENV_PARAMS global const ulong *owned, global const Summary *spans, ulong n, ulong span) {
  OPEN_ENV;
  local GroupScan m;
  const uint count = DIVIDE_UP(n, span), each = DIVIDE_UP(count, GROUP);
  const uint first = ITEM * each, stop = min(first + each, count);
  item_t total, carry;
  for (uint k = first; k < stop; k++)
    total = k == first ? spans[k].all : combine(e, total, spans[k].all);
  group_scan(e, &m, total, DIVIDE_UP(count, each), &carry);

  for (uint k = first; k < stop && !faults_load(e, 0); k++) {
    end_crossing(e, owned, k * span, min((k + 1) * span, n), carry, spans[k].lead);
    carry = k ? combine(e, carry, spans[k].all) : spans[k].all;
  }
}

#endif
