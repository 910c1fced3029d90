// For a kernel whose scans add up counts.

typedef index_t item_t;
#define SUM_TYPE index_t
INLINE item_t combine(const Env *e, item_t a, item_t b) { return a + b; }
