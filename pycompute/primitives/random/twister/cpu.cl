#include "random/twister/common.cl"
