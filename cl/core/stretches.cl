// The schedule of element-wise kernels that need to know where an element lies. An array is seen
// as rows, and a work-item takes a stretch of STEPS x LANES elements of one row: thousands on a
// CPU, which pay for its index arithmetic, and one on a GPU, so that neighbours coalesce.
//
// Elements are real or, with COMPLEX, pairs of floats. Real ones travel as complex numbers too,
// and the compiler drops the imaginary parts that are never stored.

#include "core/complex_lanes.cl"

#define STRETCH (STEPS * LANES)

typedef struct {
    index_t row;
    index_t first;
    index_t stop;
} Stretch;

// Empty for the work-items that only fill up the last group.
DEVICE Stretch own_stretch(index_t rows, index_t length) {
    const index_t task = (index_t)global_id(1) * (index_t)global_size(0) + (index_t)global_id(0);
    Stretch stretch;
#if STRETCH == 1
    stretch.row = task / length;
    stretch.first = task - stretch.row * length;
    stretch.stop = stretch.row < rows ? stretch.first + 1 : 0;
#else
    // Going down the rows first keeps what they share in the cache.
    stretch.row = task % rows;
    stretch.first = task / rows * STRETCH;
    stretch.stop = stretch.first + STRETCH < length ? stretch.first + STRETCH : length;
#endif
    return stretch;
}

#define ALONG_STRETCH(column, stretch)                                                             \
    for (index_t column = (stretch).first; column < (stretch).stop; column += LANES)

// How many elements of a vector at `column` lie in the row.
DEVICE int lanes_in_row(index_t column, index_t length) {
    return LANES > 1 && length - column < LANES ? (int)(length - column) : LANES;
}

DEVICE complexv load_numbers(GLOBAL const float* array, int is_complex, index_t index, int count) {
    if (is_complex) {
        return load_complex_lanes(array + 2 * index, count);
    }
    return real_lanes(load_first_lanes(array + index, count));
}

DEVICE complexv load_elements(GLOBAL const float* array, index_t index, int count) {
    return load_numbers(array, COMPLEX, index, count);
}

DEVICE void store_elements(complexv value, GLOBAL float* array, index_t index, int count) {
    if (COMPLEX) {
        store_complex_lanes(value, array + 2 * index, count);
    } else {
        store_first_lanes(value.re, array + index, count);
    }
}

DEVICE floatv squared_elements(complexv a) {
    return COMPLEX ? a.re * a.re + a.im * a.im : a.re * a.re;
}

// The factor that brings a vector of this squared length into the unit ball.
DEVICE floatv into_unit_ball(floatv squared_length) {
    const floatv one = 1.0f;
    return squared_length > one ? one / sqrt(squared_length) : one;
}

// The nearest real number that is not negative. A NaN stays, for the solver to notice.
DEVICE complexv non_negative_part(complexv a) {
    const floatv zero = 0.0f;
    return real_lanes(a.re < zero ? zero : a.re);
}
