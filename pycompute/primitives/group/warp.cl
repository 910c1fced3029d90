// NVIDIA's warp instructions, which its OpenCL offers only as inline PTX. All 32 lanes must call them.

#ifndef WARP

#define WARP 32
#define LANE (ITEM % WARP)
#define WARP_ID (ITEM / WARP)

INLINE uint word_from_lane(uint word, uint lane) {
  uint result;
  asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=r"(result) : "r"(word), "r"(lane));
  return result;
}

INLINE uint word_from_below(uint word, uint distance) {
  uint result;
  asm volatile("shfl.sync.up.b32 %0, %1, %2, 0, -1;" : "=r"(result) : "r"(word), "r"(distance));
  return result;
}

// One bit for each lane whose condition holds.
INLINE uint lanes_where(bool condition) {
  uint lanes;
  asm volatile("{ .reg .pred holds; setp.ne.u32 holds, %1, 0; vote.sync.ballot.b32 %0, holds, -1; }"
               : "=r"(lanes)
               : "r"((uint)condition));
  return lanes;
}

// Orders the local memory accesses of this warp's lanes.
INLINE void warp_sync(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }

// Orders this work-item's accesses, and those that a barrier has put before them, as all work-groups see them.
INLINE void device_fence(void) { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

// Accesses that other work-groups see, with no ordering against any other address.
INLINE uint load_shared_uint(global uint *address) {
  uint word;
  asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(address) : "memory");
  return word;
}

INLINE void store_shared_uint(global uint *address, uint word) {
  asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(address), "r"(word) : "memory");
}

INLINE ulong load_shared_ulong(global ulong *address) {
  ulong word;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(address) : "memory");
  return word;
}

INLINE void store_shared_ulong(global ulong *address, ulong word) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address), "l"(word) : "memory");
}

#endif
