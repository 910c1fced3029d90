#include "associativity/lines/common.cl"
