// The ranges of an algorithm that reads `x` and `y`, and writes `out`. If the fault site UNSORTED is defined, the
// algorithm checks the order of both inputs.

typedef x_t element_t;

INLINE element_t range_at(const Env *e, bool from_spare, bool of_y, ulong i) {
  return of_y ? y_load(e, i) : x_load(e, i);
}

#if CONTIGUOUS
INLINE global const element_t *range_address(const Env *e, bool from_spare, bool of_y, ulong i) {
  return of_y ? y_address(e, i) : x_address(e, i);
}
#endif

INLINE void range_put(const Env *e, bool from_spare, ulong i, element_t value) { out_store(e, i, value); }

#include "merging/ranges.cl"

// Of n elements in all, x has `x_length`.
INLINE range_runs both_inputs(ulong n, ulong x_length) {
  const range_runs runs = {0, x_length, 0, n - x_length};
  return runs;
}

#ifdef UNSORTED

// Checks each element of `part` against the one before it. The loops vectorise, and follow a core's own pass over
// the part, which leaves it in the cache.
INLINE void require_sorted(const Env *e, range_runs part) {
  uint falls = 0;
  CLANG_PRAGMA("clang loop interleave_count(4)")
  for (ulong i = max(part.x, (ulong)1); i < part.x_end; i++)
    falls |= less(e, x_load(e, i), x_load(e, i - 1));
  CLANG_PRAGMA("clang loop interleave_count(4)")
  for (ulong i = max(part.y, (ulong)1); i < part.y_end; i++)
    falls |= less(e, y_load(e, i), y_load(e, i - 1));
  if (falls)
    pc_raise(e, UNSORTED);
}

// Checks the two pairs of neighbours that a cut of `runs` separates.
INLINE void require_sorted_at(const Env *e, range_runs runs, range_cut cut) {
  require_sorted(e, (range_runs){cut.x, min(cut.x + 1, runs.x_end), cut.y, min(cut.y + 1, runs.y_end)});
}

#if HAS_BACKUP
// Puts back the first n elements of `out` after a fault, where the inputs lay there.
GROUP_KERNEL restore(ENV_PARAMS ulong n) {
  OPEN_ENV;
  for (ulong i = get_global_id(0); *e->pc_fault_word && i < n; i += get_global_size(0))
    out_store(e, i, backup_load(e, i));
}
#endif

#endif
