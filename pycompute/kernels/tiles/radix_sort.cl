// Stable least-significant-digit radix sort of `keys`, and of `values` with them if HAS_VALUES.
//
// One read counts every digit. Then each pass moves the data between the ranges and their spare twins,
// unless its digit is the same in all keys. With ONE_PASS this is Onesweep (Adinets and Merrill, 2022).

typedef index_t item_t;
INLINE item_t combine(const Env *e, item_t a, item_t b) { return a + b; }

#include "group/clear.cl"
#include "group/scan.cl"
#include "group/rank.cl"
#include "radix_key.cl"

#define PASSES (KEY_BITS / 8)

// Each work-item looks after some consecutive digits.
#define OWNED DIVIDE_UP(DIGITS, GROUP)
#define OWNERS DIVIDE_UP(DIGITS, OWNED)
#define EACH_OWNED_DIGIT                                                                                   \
  UNROLL for (uint slot = 0, digit = ITEM * OWNED; slot < OWNED; slot++, digit++) if (digit < DIGITS)

// The head of the state, zero at the start. A row of DIGITS numbers per work-group follows it.
typedef struct {
  ulong starts[8][DIGITS]; // first each digit's count, then where its keys start
  uint tickets[8];
  uint moving; // bit p: pass p changes the order
  uint unused[23];
} Plan;

INLINE global index_t *digit_rows(global Plan *plan) { return (global index_t *)(plan + 1); }

INLINE bool in_spare_before(uint moving, uint pass) { return popcount(moving & ((1u << pass) - 1)) & 1; }

INLINE uint digit_of(const Env *e, keys_t key, uint pass) { return (uint)(radix_of(e, key) >> 8 * pass) % DIGITS; }

#include "tiles/radix_plan.cl"
#include "tiles/radix_pass.cl"

// After an odd number of moves the data is in the spares.
GROUP_KERNEL copy_back(ENV_PARAMS global Plan *plan, ulong n) {
  OPEN_ENV;
  if (!in_spare_before(plan->moving, PASSES))
    return;
  for (ulong i = get_global_id(0); i < n; i += get_global_size(0)) {
    keys_store(e, i, spare_keys_load(e, i));
#if HAS_VALUES
    values_store(e, i, spare_values_load(e, i));
#endif
  }
}
