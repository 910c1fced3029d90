// Packs the marked elements of a batch together, with no branch. An `out_t` of OUT_BYTES waits in a `slot_t`.

#include "chunk/marks.cl"

#define BATCH 32
#define IN_LANES (HOST_COMPILER && (OUT_BYTES == 1 || OUT_BYTES == 2 || OUT_BYTES == 4 || OUT_BYTES == 8))

#if IN_LANES

#if OUT_BYTES == 8
typedef ulong slot_t;
#elif OUT_BYTES == 4
typedef uint slot_t;
#elif OUT_BYTES == 2
typedef ushort slot_t;
#else
typedef uchar slot_t;
#endif

typedef union {
  slot_t bits;
  out_t value;
} Element;

INLINE slot_t slot_of(out_t value) {
  Element element = {0};
  element.value = value;
  return element.bits;
}

INLINE out_t value_of(slot_t slot) {
  const Element element = {slot};
  return element.value;
}

// Compilers emit one shuffle instruction only for this spelled-out form, and only for a whole register.
#define PICKED(x, k) x[k.s0], x[k.s1], x[k.s2], x[k.s3], x[k.s4], x[k.s5], x[k.s6], x[k.s7]

#if OUT_BYTES == 1

INLINE slot_t *append_marked(slot_t *next, const slot_t *batch, const uchar marks[4]) {
  typedef uchar16 __attribute__((may_alias)) Lanes;
  UNROLL for (int step = 0; step < 2; step++) {
    const ulong low = marks[2 * step], high = marks[2 * step + 1];
    const ulong2 lanes = (ulong2)(marked_lanes[low], marked_lanes[high]) + (ulong2)(0, 0x0808080808080808);
    const uchar16 x = ((const Lanes *)batch)[step], k = as_uchar16(lanes);
    const ulong2 packed = as_ulong2((uchar16)(PICKED(x, k), PICKED(x, k.hi)));
    *(unaligned_ulong *)next = packed.x;
    next += popcount(low);
    *(unaligned_ulong *)next = packed.y;
    next += popcount(high);
  }
  return next;
}

#else

#if OUT_BYTES == 2
typedef ushort8 __attribute__((aligned(2), may_alias)) Lanes;
#define convert_lanes convert_ushort8
#else
typedef uint8 __attribute__((aligned(4), may_alias)) Lanes;
#define convert_lanes convert_uint8
#endif

// An element of 8 bytes takes two lanes, so each of its marks counts twice.
constant uchar doubled_marks[16] = {0, 3, 12, 15, 48, 51, 60, 63, 192, 195, 204, 207, 240, 243, 252, 255};

INLINE slot_t *append_marked(slot_t *next, const slot_t *batch, const uchar marks[4]) {
  UNROLL for (int step = 0; step < BATCH * OUT_BYTES / sizeof(Lanes); step++) {
    const ulong eight = OUT_BYTES == 8 ? doubled_marks[marks[step / 2] >> step % 2 * 4 & 15] : marks[step];
    const Lanes x = ((const Lanes *)batch)[step], k = convert_lanes(as_uchar8(marked_lanes[eight]));
    *(Lanes *)next = (Lanes)(PICKED(x, k));
    next = (slot_t *)((uchar *)next + popcount(eight) * (sizeof(Lanes) / 8));
  }
  return next;
}

#endif
#else

typedef out_t slot_t;
#define slot_of(value) (value)
#define value_of(slot) (slot)

// Stores every element, and advances only past those that are kept: there is no branch to mispredict.
INLINE slot_t *append_marked(slot_t *next, const slot_t *batch, const uchar marks[4]) {
  _Pragma("unroll 4") for (uint k = 0; k < BATCH; k++) {
    *next = batch[k];
    next += marks[k / 8] >> k % 8 & 1;
  }
  return next;
}

#endif
