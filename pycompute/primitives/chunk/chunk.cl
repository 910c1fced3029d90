// On a CPU every work-group is one work-item, which takes `span` consecutive elements.

#define CHUNK get_global_id(0)
#define OPEN_CHUNK const ulong start = CHUNK * span, end = min(start + span, n)

#define FETCH(range, i) range##_fetch(e, i)
// The distance of a prefetch, in elements. The hardware's own prefetcher stops at the end of each page.
#define PAGE_AHEAD (64 * VECTOR_WIDTH)

// How many times to poll for another core's result before computing it here: about as long as one block takes.
#define PATIENCE (HOST_COMPILER ? 1 << 16 : 1)

// Clears a private table. Mesa turns an initialiser into a store for each element, and takes minutes over those.
#define CLEAR_TABLE(table, count) for (uint cell = 0; cell < (count); cell++) (table)[cell] = 0

// Shows the compiler that a position is not 0, which removes the one branch of a view of adjacent pairs.
INLINE ulong positive(ulong i) { return ((i - 1) & (LONG_MAX >> 1)) + 1; }

// Non-temporal stores (STREAMS) are weakly ordered, and must land before the driver reports the kernel done.
INLINE void end_streams(void) {
#if STREAMS
  __sync_synchronize();
#endif
}
