#include "random/twister.cl"
