// A running fold of `item_t` by `op`, by pairwise (cascade) summation.
// Where rounding matters (INEXACT) it combines equal numbers of items,
// like a binary counter, so that the error grows with the logarithm of their number.

typedef struct {
  item_t levels[INEXACT ? 56 : 1];
  ulong count;
  uint depth;
} Cascade;

INLINE void cascade_clear(Cascade *c) { c->count = c->depth = 0; }

INLINE void cascade_add(const Env *e, Cascade *c, item_t item) {
  for (ulong carries = INEXACT ? c->count : c->depth; carries & 1; carries >>= 1)
    item = op(e, c->levels[--c->depth], item);
  c->levels[c->depth++] = item;
  c->count++;
}

// The cascade must hold an item.
INLINE item_t cascade_total(const Env *e, const Cascade *c) {
  item_t total = c->levels[0];
  for (uint level = 1; INEXACT && level < c->depth; level++)
    total = op(e, total, c->levels[level]);
  return total;
}
