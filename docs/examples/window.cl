// Folds each window of `width` neighbours with `op`.
kernel void fold_windows(PC_PARAMS) {
  PC_BEGIN;
  const long i = get_global_id(0);
  if (i >= out_length)
    return;
  op_t total = x_load(i);
  for (long k = 1; k < width; k++)
    total = op(total, x_load(i + k));
  out_store(i, total);
}
