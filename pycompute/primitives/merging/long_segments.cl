// The segments that a segmented merge sort leaves to the radix sort.
//
// A long segment has at least `1 << slot_bits` elements, so it holds a multiple of that length. A table has a slot for
// each multiple, and one more, with the long segment there or an empty one.

typedef struct {
  ulong start, end;
} Segment;

INLINE bool is_long(Segment segment, uint slot_bits) { return slot_bits && (segment.end - segment.start) >> slot_bits; }

// The first slot that holds a long segment.
INLINE ulong slot_of(Segment segment, uint slot_bits) { return DIVIDE_UP(segment.start, 1ul << slot_bits); }
