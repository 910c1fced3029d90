#include "copy/each/common.cl"
