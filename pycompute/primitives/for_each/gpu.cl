#include "for_each/common.cl"
