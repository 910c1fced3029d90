// Tells a tile of the radix sort where in the output its keys of each digit start.

#if ONE_PASS

// Onesweep's chained scan: a look-back for each digit. A word holds a count under a two-bit status, its mark. Passes
// that read the spares flip the mark's top bit, so what the pass before left reads as NOT_YET, and needs no clearing.
#define MARK_SHIFT (8 * sizeof(index_t) - 2)
#define NOT_YET 0
#define OWN_COUNT 1
#define COUNT_SO_FAR 2

// Earlier tiles to read at once, so that their latencies overlap. The values' loads leave no registers for that.
#define LOOK_AHEAD (HAS_VALUES ? 1 : 4)

typedef uint Offsets;

#if PTX && WIDE_INDEX
#define load_count load_shared_ulong
#define store_count store_shared_ulong
#elif PTX
#define load_count load_shared_uint
#define store_count store_shared_uint
#elif WIDE_INDEX
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define load_count(address) atom_add(address, 0)
#define store_count atom_xchg
#else
#define load_count(address) atomic_add(address, 0)
#define store_count atomic_xchg
#endif

INLINE index_t marked(Tile t, uint mark) { return (index_t)(mark ^ t.from_spare << 1) << MARK_SHIFT; }

// Returns the number of the tile. It is a ticket, so every tile that this one waits for has already started.
INLINE uint open_offsets(local Shared *m, global Plan *plan, uint pass, Share s, Offsets *offsets) {
  if (ITEM == 0)
    m->tile = atomic_inc(&plan->tickets[pass]);
  group_sync();
  return m->tile;
}

INLINE void announce_count(global Plan *plan, Tile t, uint tile, uint digit, uint count) {
  store_count(digit_rows(plan) + (size_t)tile * DIGITS + digit, marked(t, OWN_COUNT) | count);
}

INLINE index_t digit_offset(global Plan *plan, Tile t, uint tile, Offsets *offsets, uint slot, uint count) {
  const uint digit = ITEM * OWNED + slot;
  const index_t start = plan->starts[t.pass][digit];
  global index_t *own = digit_rows(plan) + (size_t)tile * DIGITS + digit;
  index_t before = 0;
  for (uint left = tile; left;) {
    const uint back = tile - left + 1;
    index_t words[LOOK_AHEAD];
    UNROLL for (int k = 0; k < LOOK_AHEAD; k++)
      words[k] = k < left ? load_count(own - (size_t)(back + k) * DIGITS) ^ marked(t, NOT_YET) : NOT_YET;
    bool unbroken = true;
    UNROLL for (int k = 0; k < LOOK_AHEAD; k++) {
      const uint mark = words[k] >> MARK_SHIFT;
      if (unbroken && mark != NOT_YET) {
        before += words[k] << 2 >> 2;
        left = mark == COUNT_SO_FAR ? 0 : left - 1;
      }
      unbroken = unbroken && mark == OWN_COUNT;
    }
  }
  store_count(own, marked(t, COUNT_SO_FAR) | (before + count));
  return start + before;
}

#else

// Two kernels count each work-group's span beforehand; the group then keeps running offsets.
typedef struct {
  index_t next[OWNED];
} Offsets;

GROUP_KERNEL count_spans(ENV_PARAMS global uchar *plans, global const Segment *table, uint slot_bits, ulong n,
                         ulong span, uint pass) {
  OPEN_ENV;
  local uint counts[DIGITS];
  const Share s = own_share(table, slot_bits, n, span);
  if (SEGMENTED && s.start == s.end)
    return;
  global Plan *plan = plan_of(plans, s, span);
  const bool from_spare = in_spare_before(plan->moving, pass);
  EACH_OWNED_DIGIT counts[digit] = 0;
  group_sync();
  const ulong start = s.start + s.number * span, end = plan->moving >> pass & 1 ? min(start + span, s.end) : 0;
  for (ulong i = start + ITEM; i < end; i += ITEMS_PER_THREAD * GROUP) {
    keys_t keys[ITEMS_PER_THREAD];
    UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) if (i + k * GROUP < end)
      keys[k] = from_spare ? spare_keys_load(e, i + k * GROUP) : keys_load(e, i + k * GROUP);
    UNROLL for (int k = 0; k < ITEMS_PER_THREAD; k++) if (i + k * GROUP < end)
      atomic_inc(&counts[digit_of(e, keys[k], pass)]);
  }
  group_sync();
  EACH_OWNED_DIGIT digit_rows(plan)[s.number * DIGITS + digit] = counts[digit];
  end_together();
}

// Turns the counts of this work-group's digit, in some of the spans, into places from `next` on.
INLINE void scan_alone(global Plan *plan, uint first, uint end, index_t next) {
  global index_t *column = digit_rows(plan) + get_group_id(0);
  for (uint k = first; k < end; k++) {
    const item_t count = column[k * DIGITS];
    column[k * DIGITS] = next;
    next += count;
  }
}

// Contains barriers.
INLINE void scan_column(const Env *e, local GroupScan *m, global Plan *plan, uint spans, uint pass) {
  global index_t *column = digit_rows(plan) + get_group_id(0);
  const uint each = DIVIDE_UP(spans, GROUP), first = min(ITEM * each, spans), end = min(first + each, spans);
  item_t total = 0, next;
  for (uint k = first; k < end; k++)
    total += column[k * DIGITS];
  group_scan(e, m, total, GROUP, &next);
  if (first < end)
    scan_alone(plan, first, end, (ITEM ? next : 0) + plan->starts[pass][get_group_id(0)]);
}

// One work-group for each digit.
GROUP_KERNEL scan_spans(ENV_PARAMS global uchar *plans, global const Segment *table, uint slot_bits, ulong n,
                        ulong span, uint pass, uint slots) {
  OPEN_ENV;
  local GroupScan m;
#if SEGMENTED
  // A segment of up to GROUP spans is one work-item's.
  for (uint slot = ITEM; slot < slots; slot += GROUP) {
    const Share s = slot_share(table, slot_bits, n, slot);
    global Plan *plan = plan_of(plans, s, span);
    if (s.start < s.end && share_count(s, span) <= GROUP)
      scan_alone(plan, 0, share_count(s, span), plan->starts[pass][get_group_id(0)]);
  }
  // Any other holds a multiple of that length, and is scanned at the first.
  for (ulong place = 0; place < n; place += GROUP * span) {
    const Segment before = table[place >> slot_bits], after = table[(place >> slot_bits) + 1];
    const Segment segment = place < before.end ? before : after;
    const Share s = {segment.start, segment.end, slot_of(segment, slot_bits), 0};
    const bool is_due = place - s.start < GROUP * span && share_count(s, span) > GROUP;
    scan_column(e, &m, plan_of(plans, s, span), is_due ? share_count(s, span) : 0, pass);
    group_sync();
  }
#else
  scan_column(e, &m, (global Plan *)plans, DIVIDE_UP(n, span), pass);
#endif
}

// Returns the number of the span.
INLINE uint open_offsets(local Shared *m, global Plan *plan, uint pass, Share s, Offsets *offsets) {
  EACH_OWNED_DIGIT offsets->next[slot] = digit_rows(plan)[s.number * DIGITS + digit];
  return s.number;
}

INLINE void announce_count(global Plan *plan, Tile t, uint tile, uint digit, uint count) {}

INLINE index_t digit_offset(global Plan *plan, Tile t, uint tile, Offsets *offsets, uint slot, uint count) {
  offsets->next[slot] += count;
  return offsets->next[slot] - count;
}

#endif
