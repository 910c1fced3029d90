// Sums `pull` over all bodies for each one. A work-group reads each body from global memory once.
kernel void accelerate(PC_PARAMS) {
  PC_BEGIN;
  local bodies_t others[GROUP];
  const long i = get_global_id(0), last = bodies_length - 1;
  const bodies_t own = bodies_load(min(i, last));
  zero_t total = zero;
  for (long first = 0; first <= last; first += GROUP) {
    others[get_local_id(0)] = bodies_load(min(first + (long)get_local_id(0), last));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < GROUP && first + k <= last; k++)
      total = pull(total, own, others[k]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i <= last)
    out_store(i, total);
}
