// A running fold by `op` of a strip of up to STRIP neighbouring lines. Callers fold BLOCK_STEPS steps of the
// lines into a block. Blocks are then combined like the digits of a counter in that base, so that no sum has
// many terms.

#define BLOCK_BITS 5
#define BLOCK_STEPS (1 << BLOCK_BITS)
#define LEVELS 3

// Compilers vectorise a loop reliably only if it is not unrolled first.
#if STRIP > 1
#define EACH_COLUMN(width) _Pragma("unroll 1") for (ulong k = 0; k < (width); k++)
#else
#define EACH_COLUMN(width) for (ulong k = 0; k < (width); k++)
#endif

typedef struct {
  item_t at[LEVELS][STRIP];
} Levels;

INLINE ulong blocks_at_level(ulong blocks, int level) {
  return level == LEVELS - 1 ? blocks >> BLOCK_BITS * level : (blocks >> BLOCK_BITS * level) % BLOCK_STEPS;
}

// Adds a block after the `blocks` that are held, and spoils it.
INLINE void push_block(const Env *e, Levels *levels, ulong blocks, item_t *block, ulong width) {
  for (int level = 0;; level++) {
    const ulong held = blocks_at_level(blocks, level);
    if (held)
      EACH_COLUMN(width) block[k] = op(e, levels->at[level][k], block[k]);
    if (held < BLOCK_STEPS - 1 || level == LEVELS - 1) {
      EACH_COLUMN(width) levels->at[level][k] = block[k];
      return;
    }
  }
}

// Combines the `blocks` that are held with `later`, in place.
INLINE void prepend_blocks(const Env *e, const Levels *levels, ulong blocks, item_t *later, ulong width) {
  for (int level = 0; level < LEVELS && blocks; level++)
    if (blocks_at_level(blocks, level))
      EACH_COLUMN(width) later[k] = op(e, levels->at[level][k], later[k]);
}

// A task is a strip of one part of the lines with one outer index.
typedef struct {
  ulong outer, part, column;
} Task;

INLINE Task task_numbered(ulong number, ulong parts, ulong inner) {
  const ulong strips = DIVIDE_UP(inner, STRIP);
  return (Task){number / strips / parts, number / strips % parts, number % strips * STRIP};
}

INLINE Task next_task(Task task, ulong parts, ulong inner) {
  if (task.column + STRIP < inner)
    return (Task){task.outer, task.part, task.column + STRIP};
  return task.part + 1 < parts ? (Task){task.outer, task.part + 1, 0} : (Task){task.outer + 1, 0, 0};
}
