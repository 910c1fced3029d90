// Enumeration sort, for inputs so short that the passes' launches would take most of the time. An element's
// place is the number of elements that go before it. The first `kept` are left in the spares.

// SHARERS neighbouring work-items share the comparisons of one element.
#define SHARERS (GROUP < SHORT_SHARERS ? GROUP : SHORT_SHARERS)
#define SHORT_TILE (GROUP / SHARERS)
#define STAGED_RADIXES 1024

GROUP_KERNEL sort_short(ENV_PARAMS uint n, uint kept) {
  OPEN_ENV;
  local radix_t radixes[STAGED_RADIXES];
  local uint places[GROUP];
  const uint own = min((uint)get_group_id(0) * SHORT_TILE + ITEM / SHARERS, n - 1);
  const keys_t key = keys_load(e, own);
  const radix_t radix = radix_of(e, key);
  uint place = 0;
  for (uint first = 0; first < n; first += STAGED_RADIXES) {
    const uint count = span_length(first, STAGED_RADIXES, n);
    for (uint k = ITEM; k < count; k += GROUP)
      radixes[k] = radix_of(e, keys_load(e, first + k));
    group_sync();
    for (uint k = ITEM % SHARERS; k < count; k += SHARERS)
      place += (radixes[k] < radix) | ((radixes[k] == radix) & (first + k < own));
    group_sync();
  }
  places[ITEM] = place;
  group_sync();
  if (ITEM % SHARERS == 0 && ITEM / SHARERS < span_length(get_group_id(0) * SHORT_TILE, SHORT_TILE, n)) {
    for (uint k = 1; k < SHARERS; k++)
      place += places[ITEM + k];
    // Only a key that changes between calls could count the element itself.
    place = min(place, n - 1);
    if (place < kept) {
      spare_keys_store(e, place, key);
#if HAS_VALUES
      spare_values_store(e, place, values_load(e, own));
#endif
    }
  }
  end_together();
}
