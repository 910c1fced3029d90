// On a CPU every work-group is one work-item, which takes `span` consecutive elements.

#define CHUNK get_global_id(0)
#define OPEN_CHUNK const ulong start = CHUNK * span, end = min(start + span, n)

// OpenCL's own `prefetch` does nothing on PoCL.
#if HOST_COMPILER
#define PREFETCH(address) __builtin_prefetch((const void *)(size_t)(address), 1)
#else
#define PREFETCH(address)
#endif

// Streamed stores are weakly ordered, and must land before the driver reports the kernel done.
INLINE void end_streams(void) {
#if STREAMS
  __sync_synchronize();
#endif
}
