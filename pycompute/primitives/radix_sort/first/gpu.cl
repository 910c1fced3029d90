// The enumeration sort alone. Its spares are only written, so they can be a call's results.

#include "radix_sort/key.cl"
#include "radix_sort/gpu_short.cl"
