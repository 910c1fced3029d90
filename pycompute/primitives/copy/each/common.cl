// out[i] = in[i], with a work-item for each element. A CPU's driver vectorises a costly function only across
// work-items, and a GPU balances the work of a function that loops only in this form.

#if HOST_COMPILER && IRREGULAR_LOOPS
// Across work-items such a loop is all masked gathers, which take twice as long. This hint stops that.
__attribute__((vec_type_hint(uint4)))
#endif
kernel void copy_each(ENV_PARAMS ulong n) {
  OPEN_ENV;
  const ulong i = get_global_id(0);
  if (i < n)
    out_store(e, i, in_load(e, i));
}
