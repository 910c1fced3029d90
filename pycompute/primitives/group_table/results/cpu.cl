// Each chunk has its own copy of the cells.
#define HAS_COPIES 1

#include "group_table/results/common.cl"
