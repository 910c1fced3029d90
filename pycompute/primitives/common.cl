// What every kernel file may assume. Ahead of it stand the generated prelude and these constants:
//   GROUP                  work-items in a work-group
//   ITEMS_PER_THREAD       elements that each work-item holds; a work-group's are a tile
//   VECTOR_WIDTH           consecutive elements that a work-item moves with one wide access: a vector
//   PTX                    whether NVIDIA's inline PTX may be used
//   SUB_GROUPS             whether OpenCL's sub-group functions may be used
//   ONE_PASS               whether a work-group may wait for one that has started (the strategy `lookback`)
//   UNROLLED               whether loops over a tile are unrolled
//   SHORT                  whether the input is too short to repay the build of a second, quicker copy of some code
//   HOST_COMPILER          whether chunked kernels may go beyond OpenCL C (`host_compiler` in opencl/quirks.py)
//   WIDE_INDEX             whether counts need more than 30 bits
//   PERSISTENT_SLOT_BYTES  the front of a queue's persistent scratch, which is for group/slots.cl
// A range called `in` has `in_t`, `in_load`, `in_store` and so on (see ranges/layout.py). Their first argument, `e`,
// holds the kernel's arguments for all ranges and functions.
//
// A tile is ROWS rows of GROUP vectors, one for each work-item: CUB's striped arrangement, of vectors. A span is the
// consecutive elements that one work-group takes. ITEM is a work-item's number in its group.

// Unrolling keeps a GPU's arrays in registers. Tile code on a CPU would only build more slowly.
#if UNROLLED
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif

// NVIDIA's compiler unrolls most loops four times, and takes about four times as long over them.
#define ROLLED _Pragma("unroll 1")

#if HOST_COMPILER
#define CLANG_PRAGMA(text) _Pragma(text)
#define OUT_OF_LINE static __attribute__((noinline))
#else
#define CLANG_PRAGMA(text)
#define OUT_OF_LINE static
#endif

// OpenCL's own `prefetch` does nothing on PoCL. A range's `fetch` uses this one.
#if HOST_COMPILER
#define PREFETCH(address, to_write) __builtin_prefetch((const void *)(size_t)(address), to_write)
#elif PTX
#define PREFETCH(address, to_write) asm volatile("prefetch.global.L2 [%0];" ::"l"(address))
#else
#define PREFETCH(address, to_write)
#endif

#if WIDE_INDEX
typedef ulong index_t;
#else
typedef uint index_t;
#endif

#if GROUP == 1
// The hint stops Intel's CPU driver from running the lone work-item as one lane of a masked vector.
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(uint4))) void
#elif SUB_GROUPS && defined(cl_intel_required_subgroup_size)
// Intel might choose 8, which is less than a logical warp of group/scan.cl.
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), intel_reqd_sub_group_size(16))) void
#else
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#endif

#define OPEN_ENV const Env env = ENV_INIT, *e = &env

#define TILE (GROUP * ITEMS_PER_THREAD)
#define ROWS (ITEMS_PER_THREAD / VECTOR_WIDTH)
#if SUB_GROUPS
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
// OpenCL does not promise that a sub-group's local ids are consecutive.
#define ITEM (get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id())
#else
#define ITEM ((uint)get_local_id(0))
#endif
#define DIVIDE_UP(a, b) (((a) + (b) - 1) / (b))

INLINE void group_sync(void) { barrier(CLK_LOCAL_MEM_FENCE); }

// Ends a kernel that can return before a barrier. If a branch that differs between work-items leads straight
// to such a kernel's end, PoCL sends them all the way that the first one took.
INLINE void end_together(void) {
#if !UNROLLED
  group_sync();
#endif
}

// The place of the lowest bit that is set, or 32 if none is.
INLINE uint lowest_bit(uint bits) { return popcount(~bits & (bits - 1)); }

// Steps of the golden ratio cover a range evenly, and follow no period that it may have.
INLINE ulong sample_place(ulong k, ulong n) { return mul_hi(k * 0x9E3779B97F4A7C15, n); }

// How many of the `size` elements from `first` lie below n.
INLINE uint span_length(ulong first, uint size, ulong n) { return n - first < size ? n - first : size; }

// Whether an output whose length depends on the data may be written. If it could be too short, the host
// runs the algorithm twice: first to write nothing but the length, which the second launch gets as `needed`.
INLINE bool output_fits(global const ulong *needed, ulong capacity, ulong n) {
  return (needed ? *needed : n) <= capacity;
}

// Where this work-item's vector in `row` starts within the tile. Neighbours touch neighbouring memory.
INLINE uint vector_start(int row) { return (row * GROUP + ITEM) * VECTOR_WIDTH; }

// Raising a fault is a store, which no later load can pass, so loads at checked indices would wait for each other.
// Loads with this Env only note their first fault in `site`, which starts as zero, for `raise_deferred`.
INLINE Env deferring_faults(const Env *e, uint *site) {
  Env deferring = *e;
#if CAN_FAULT
  deferring.pc_caught = site;
#endif
  return deferring;
}

INLINE void raise_deferred(const Env *e, uint site) {
#if CAN_FAULT
  if (site)
    pc_raise(e, site);
#endif
}

// Reads a tile of `count` elements into `x[ROWS][VECTOR_WIDTH]`. A `whole` tile is full and aligned.
#define LOAD_TILE(range, x, first, count, whole)                                                                       \
  UNROLL for (int row = 0; row < ROWS; row++) {                                                                        \
    if (whole)                                                                                                         \
      range##_load_vector(e, (first) + vector_start(row), x[row]);                                                     \
    else                                                                                                               \
      UNROLL for (int k = 0; k < VECTOR_WIDTH; k++) if (vector_start(row) + k < (count))                               \
          x[row][k] = range##_load(e, (first) + vector_start(row) + k);                                                \
  }

// A work-group that looks back loads nothing meanwhile. So it first asks the cache for the tile that is `ahead` of its
// own, if that is not zero, and a later work-group finds its input there. See `prefetch_constants` in common.py.
#if PTX && !SHORT
#define PREFETCH_TILE(range, tile, ahead, n)                                                                           \
  if (ahead && ((ulong)tile + ahead + 1) * TILE <= (n))                                                                \
    _Pragma("unroll 1") for (uint k = ITEM * range##_PER_LINE; k < TILE; k += GROUP * range##_PER_LINE)                \
      range##_fetch(e, ((ulong)tile + ahead) * TILE + k);
#else
#define PREFETCH_TILE(range, tile, ahead, n)
#endif

// Left alone, NVIDIA's compiler gives each small element a register of its own. `vector` is aligned as a word.
INLINE void keep_packed(void *vector, uint element_size) {
#if PTX
  typedef uint __attribute__((may_alias)) word;
  if (element_size < 4 && element_size * VECTOR_WIDTH % 4 == 0)
    UNROLL for (int k = 0; k < element_size * VECTOR_WIDTH / 4; k++) asm volatile("" : "+r"(((word *)vector)[k]));
#endif
}

// Compiles `statement` once for each value of the variable `flag`, so that, say, whole tiles run without
// bounds checks.
#define SPECIALISED(flag, statement)                                                                                   \
  if (flag) {                                                                                                          \
    const bool flag = true;                                                                                            \
    statement;                                                                                                         \
  } else {                                                                                                             \
    const bool flag = false;                                                                                           \
    statement;                                                                                                         \
  }
