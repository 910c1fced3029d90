#define HAS_COPIES 0

#include "group_table/results/common.cl"
