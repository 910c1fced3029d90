// Zeroes the state that a one-pass algorithm starts from.

kernel void clear(ENV_PARAMS global uint4 *state, ulong n) {
  if (get_global_id(0) < n)
    state[get_global_id(0)] = 0;
}
