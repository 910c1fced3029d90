// Cuts two sorted runs so that the parts can be worked on apart.
//
// This file is included once for the ranges and once for a tile in local memory. `PATH(name)` gives each
// inclusion its own names, and the including file defines the types `PATH(place)` and `PATH(source)`,
// `PATH(at)(e, source, of_y, i)`, and `PATH(grain)`, which divides most values of `taken`.
// Every search stays within the runs, sorted or not.

typedef struct {
  PATH(place) x, x_end, y, y_end;
} PATH(runs);

typedef struct {
  PATH(place) x, y;
} PATH(cut);

// Merge path (Green, McColl and Bader, 2012): where a stable merge stands after `taken` elements.
INLINE PATH(cut) PATH(merge_path)(const Env *e, PATH(source) source, PATH(runs) runs, PATH(place) taken) {
  const PATH(place) sum = runs.x + runs.y + taken;
  PATH(place) low = runs.x + sub_sat(taken, runs.y_end - runs.y), high = min(runs.x + taken, runs.x_end);
  while (low < high) {
    PATH(place) x = (low + high) / 2;
    // The searches for all tiles then probe the same few places, which stay in the cache.
    if (PATH(grain) > 1 && high - low >= 2 * PATH(grain))
      x -= x % PATH(grain);
    if (less(e, PATH(at)(e, source, true, sum - 1 - x), PATH(at)(e, source, false, x)))
      high = x;
    else
      low = x + 1;
  }
  const PATH(cut) cut = {low, sum - low};
  return cut;
}

#ifdef BALANCED

// How many of the `most` elements just before `place`, or else from it on, tie with `value`. The steps
// double and then halve, so that distinct elements cost one probe.
INLINE PATH(place) PATH(ties)(const Env *e, PATH(source) source, bool of_y, bool before, PATH(place) place,
            PATH(place) most, element_t value) {
  PATH(place) found = 0;
  while (found < most) {
    const PATH(place) probe = found + min(found, (most - found) / 2);
    const element_t other = PATH(at)(e, source, of_y, before ? place - 1 - probe : place + probe);
    if (before ? less(e, other, value) : less(e, value, other))
      most = probe;
    else
      found = probe + 1;
  }
  return found;
}

// Balanced path (Baxter, 2013): as `merge_path`, but the k-th of several equal elements of x stays beside
// the k-th of y. To keep such a pair together, the cut may take one element more.
INLINE PATH(cut) PATH(balanced_path)(const Env *e, PATH(source) source, PATH(runs) runs, PATH(place) taken) {
  PATH(cut) cut = PATH(merge_path)(e, source, runs, taken);
  if (cut.y == runs.y_end)
    return cut;
  const element_t next = PATH(at)(e, source, true, cut.y);
  const PATH(place) x_ties = PATH(ties)(e, source, false, true, cut.x, cut.x - runs.x, next);
  const PATH(place) y_ties = PATH(ties)(e, source, true, true, cut.y, min(cut.y - runs.y, x_ties), next);
  const PATH(place) excess = x_ties - y_ties, wanted = min(DIVIDE_UP(excess, 2), runs.y_end - cut.y);
  const PATH(place) partners = PATH(ties)(e, source, true, false, cut.y, wanted, next);
  cut.x -= min(partners, excess / 2);
  cut.y += partners;
  return cut;
}

#endif

#undef PATH
