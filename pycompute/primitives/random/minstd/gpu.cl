#include "random/minstd/common.cl"
