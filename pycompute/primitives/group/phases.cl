// Runs several dependent phases in one launch, where the launches between them would take most of the time.
//
// A phase is a number of tasks, which work-groups draw from a counter. So a work-group only ever waits for tasks that
// are running, however many work-groups have yet to start. The one that ends a phase's last task opens a later phase.
// Needs PTX and MOST_PHASES.

#include "group/warp.cl"

// All zeros at the start. Waiting work-groups poll `open`, so it has a cache line to itself.
typedef struct {
  uint open, unused[31];
  uint drawn[MOST_PHASES], ended[MOST_PHASES];
} Phases;

// Gives all work-items the first one's `word`. Contains barriers.
INLINE uint share_word(local uint *shared, uint word) {
  group_sync();
  if (ITEM == 0)
    *shared = word;
  group_sync();
  return *shared;
}

INLINE uint draw_task(local uint *shared, global Phases *phases, uint phase) {
  return share_word(shared, ITEM == 0 ? atomic_inc(&phases->drawn[phase]) : 0);
}

// Returns whether that was the last of the phase's `tasks`. Then this work-group sees what all of them wrote.
INLINE bool end_task(local uint *shared, global Phases *phases, uint phase, uint tasks) {
  uint ended = 0;
  group_sync();
  if (ITEM == 0)
    asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;" : "=r"(ended) : "l"(&phases->ended[phase]) : "memory");
  return share_word(shared, ended) == tasks - 1;
}

// The first work-item calls this, after a barrier.
INLINE void open_phase(global Phases *phases, uint phase) {
  asm volatile("st.release.gpu.global.u32 [%0], %1;" ::"l"(&phases->open), "r"(phase) : "memory");
}

// Waits until a phase after this one is open, and returns it.
INLINE uint next_phase(local uint *shared, global Phases *phases, uint phase) {
  uint open = 0;
  if (ITEM == 0) {
    do
      open = load_shared_uint(&phases->open);
    while (open <= phase);
    device_fence();
  }
  return share_word(shared, open);
}
