// The same code serves every strategy.

#include "bounds.cl"
