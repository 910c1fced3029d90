// What a work-group sorts: a share of the whole input or, given a table, of a long segment.
//
// Each segment has its own plan, with a row for each share. The work-groups of a segment are one for each multiple of
// `span` within it, and one for its slot. So neither a plan nor a share takes a search to find.

#include "merging/long_segments.cl"

typedef struct {
  ulong start, end; // of the segment, which is empty if the work-group has nothing to do
  ulong slot;
  uint number; // this share's among the segment's
} Share;

INLINE uint share_count(Share s, ulong span) { return DIVIDE_UP(s.end - s.start, span); }

// The first share of the segment whose first slot this is.
INLINE Share slot_share(global const Segment *table, uint slot_bits, ulong n, ulong slot) {
  if (!SEGMENTED || !table)
    return (Share){0, n, 0, 0};
  const Segment segment = table[slot];
  return (Share){segment.start, slot_of(segment, slot_bits) == slot ? segment.end : segment.start, slot, 0};
}

INLINE Share own_share(global const Segment *table, uint slot_bits, ulong n, ulong span) {
  const ulong group = get_group_id(0), place = group * span;
  if (!SEGMENTED || !table)
    return (Share){0, n, 0, group};
  Share s;
  if (place < n) {
    const Segment before = table[place >> slot_bits], after = table[(place >> slot_bits) + 1];
    const Segment segment = place < before.end ? before : after;
    if (place < segment.start || place >= segment.end)
      return (Share){0, 0, 0, 0};
    const uint number = (index_t)(place - segment.start) / (index_t)span;
    s = (Share){segment.start, segment.end, slot_of(segment, slot_bits), number};
  } else {
    s = slot_share(table, slot_bits, n, group - DIVIDE_UP(n, span));
    s.number = DIVIDE_UP(s.end, span) - DIVIDE_UP(s.start, span);
  }
  if (s.number * span >= s.end - s.start)
    s.end = s.start;
  return s;
}

// How far into the scratch the segment's plan lies. Each slot has room for `head_bytes` and a row, and each multiple of
// `span` for a row.
INLINE ulong plan_offset(Share s, ulong span, ulong head_bytes, ulong row_bytes) {
  return SEGMENTED ? s.slot * (head_bytes + row_bytes) + (index_t)s.start / (index_t)span * row_bytes : 0;
}
