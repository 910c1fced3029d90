// The same code serves every strategy.

#include "permutation.cl"
