#include "random/minstd.cl"
