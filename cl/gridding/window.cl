// The kernel side of Window in src/operators/nufft/window.hpp.

#include "prelude/lanes.cl"

// The window's values at LANES consecutive cells, from the cell `tap` of its footprint on. Cells
// outside the footprint get zero.
DEVICE floatv window_taps(GLOBAL const float* polynomials, int tap, float offset) {
    GLOBAL const float* column = polynomials + TABLE_MARGIN + tap;
    floatv value = load_lanes(column);
    UNROLL
    for (int term = 1; term < TERMS; ++term) {
        value = value * offset + load_lanes(column + term * TABLE_PITCH);
    }
    return value;
}
