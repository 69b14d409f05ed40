// The schedule of kernels that work along detector rows: one work-group for each row, whose GROUP
// work-items take LANES columns each. A CPU has one wide work-item, and a GPU many narrow ones.

#include "prelude/lanes.cl"

#define FOR_EACH_COLUMN(column, count)                                                             \
    for (int column = local_id(0) * LANES; column < (count); column += GROUP * LANES)
