// Computes every element of `in` for its stores. The LANES work-items of a group take turns along its span.

#if LANES == 1 || (HOST_COMPILER && IRREGULAR_LOOPS)
// As in copy/each/common.cl, this hint keeps the work-items out of a vector's lanes.
__attribute__((vec_type_hint(uint4)))
#endif
kernel void call_each(ENV_PARAMS ulong n, ulong span) {
  OPEN_ENV;
  const ulong start = get_group_id(0) * span, end = min(start + span, n);
  for (ulong first = start; first < end; first += LANES)
    if (LANES == 1 || first + get_local_id(0) < end)
      in_load(e, LANES == 1 ? first : first + get_local_id(0));
}
