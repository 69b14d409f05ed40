// transpose_lanes for the rows of an FFT, which spend a third of their time in it. Clang keeps each
// of these shuffles as one instruction, where it builds even_lanes from half-width pieces.

#include "prelude/lanes.cl"

#if LANES > 1 && defined(__clang__)

DEVICE void transpose_square(floatv* rows) {
#define EVEN(lane) 2 * lane
#define ODD(lane) 2 * lane + 1
    UNROLL
    for (int round = 1; round < LANES; round *= 2) {
        floatv before[LANES];
        UNROLL
        for (int row = 0; row < LANES; ++row) {
            before[row] = rows[row];
        }
        UNROLL
        for (int row = 0; row < LANES; row += 2) {
            rows[row / 2] = __builtin_shufflevector(before[row], before[row + 1], EACH_LANE(EVEN));
            rows[(row + LANES) / 2] =
                __builtin_shufflevector(before[row], before[row + 1], EACH_LANE(ODD));
        }
    }
#undef EVEN
#undef ODD
}

#else

#define transpose_square transpose_lanes

#endif
