// Argmin and argmax: the best of some `keys`, and its first position. `beaten(best, key)` says that `key` is better.
// With ENDS = 2, one pass also finds the best key by `also_beaten`.

#define EACH_END _Pragma("unroll") for (int side = 0; side < ENDS; side++)

typedef struct {
  ulong places[ENDS];
  keys_t keys[ENDS];
} item_t;

INLINE bool gives_way(const Env *e, int side, keys_t best, keys_t key) {
#if ENDS > 1
  if (side)
    return also_beaten(e, best, key);
#endif
  return beaten(e, best, key);
}

INLINE item_t item_at(const Env *e, ulong i) {
  item_t item;
  EACH_END {
    item.places[side] = i;
    item.keys[side] = keys_load(e, i);
  }
  return item;
}

// Ties go to the lower position, so the order of combination does not matter.
INLINE item_t combine(const Env *e, item_t a, item_t b) {
  EACH_END {
    const bool ties_win = b.places[side] < a.places[side];
    if (ties_win ? !gives_way(e, side, b.keys[side], a.keys[side])
                 : gives_way(e, side, a.keys[side], b.keys[side])) {
      a.places[side] = b.places[side];
      a.keys[side] = b.keys[side];
    }
  }
  return a;
}

INLINE void finish(const Env *e, item_t best) { EACH_END out_store(e, side, best.places[side]); }
