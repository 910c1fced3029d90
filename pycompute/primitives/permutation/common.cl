// Steps `items` to the following permutation. `places[0]` is the position of the pivot, or -1 if this is the
// last permutation, and `places[1]` that of the element to take its place.

kernel void swap_pivot(ENV_PARAMS global const long *places) {
  OPEN_ENV;
  out_store(e, 0, places[0] >= 0);
  if (places[0] < 0 || places[1] < 0)
    return;
  const items_t pivot = items_load(e, places[0]);
  items_store(e, places[0], items_load(e, places[1]));
  items_store(e, places[1], pivot);
}

GROUP_KERNEL reverse_tail(ENV_PARAMS global const long *places, ulong n) {
  OPEN_ENV;
  const ulong tail = places[0] + 1, swaps = (n - tail) / 2;
  const ulong span = DIVIDE_UP(swaps, get_global_size(0)) * GROUP;
  const ulong start = get_group_id(0) * span, end = min(start + span, swaps);
  for (ulong k = start + ITEM; k < end; k += GROUP) {
    const items_t low = items_load(e, tail + k), high = items_load(e, n - 1 - k);
    items_store(e, tail + k, high);
    items_store(e, n - 1 - k, low);
  }
}
