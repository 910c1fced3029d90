#include "group_table/sample/common.cl"
