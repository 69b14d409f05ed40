// Older names of two functions in lanes.cl.

#include "prelude/lanes.cl"

#define load_masked load_first_lanes
#define store_masked store_first_lanes
