// The same code serves every strategy.

#include "permutation/common.cl"
