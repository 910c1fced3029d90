// One work-item folds `in` by `op` from left to right, starting from `init` if HAS_INIT.

GROUP_KERNEL accumulate(ENV_PARAMS ulong n) {
  OPEN_ENV;
#if HAS_INIT
  out_t total = init_load(e, 0);
#else
  out_t total = in_load(e, 0);
#endif
  // Intel's driver reorders a float sum to vectorise it, with no option that allows that.
  CLANG_PRAGMA("clang loop vectorize(disable)")
  for (ulong i = !HAS_INIT; i < n; i++)
    total = op(e, total, in_load(e, i));
  out_store(e, 0, total);
}
