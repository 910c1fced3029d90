// Copies of `table` that take sums in its place. They lie `pitch` elements apart. TERM is the element's type, but
// unsigned for an integer, so that sums wrap. WORD is the unsigned type of its size.

#define JOINED(a, b) a##b
#define AS(type, value) JOINED(as_, type)(value)
// Adding -0.0 changes no float, not even a zero.
#define NOTHING (-(TERM)0)

GROUP_KERNEL clear_copies(ENV_PARAMS global TERM *copies, ulong pitch) {
  for (ulong i = ITEM; i < pitch; i += GROUP)
    copies[get_group_id(0) * pitch + i] = NOTHING;
}

GROUP_KERNEL add_copies(ENV_PARAMS global const TERM *copies, ulong pitch, uint count, ulong length, ulong span) {
  OPEN_ENV;
  const ulong start = get_group_id(0) * span, end = min(start + span, length);
  for (ulong i = start + ITEM; i < end; i += GROUP) {
    TERM total = NOTHING;
    for (uint copy = 0; copy < count; copy++)
      total += copies[copy * pitch + i];
    // The gaps of a strided array hold other data, whose bits even an empty sum could change.
    if (AS(WORD, total) != AS(WORD, NOTHING))
      *(global TERM *)table_address(e, i) += total;
  }
}
