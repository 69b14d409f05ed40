// The Fourier transform along the middle axis of (outer, length, inner). A few long-lived
// work-items each take LANES transforms at a time into their own work space, which stays in cache
// through all stages. Conjugating on the way in and out (`sign` of -1) gives the inverse.
//
// For zero-padded data, the elements from gap.x up to gap.y need not be loaded or stored.

#include "core/fft_stages.cl"
#include "prelude/prefetch.cl"

DEVICE bool in_gap(int2 gap, int first, int count) {
    return first >= gap.x && first + count <= gap.y;
}

// Lanes run along the inner axis, where neighbours are adjacent in memory.
DEVICE void load_columns(GLOBAL const float* source, index_t inner, int lanes, int length, int2 gap,
                         float sign, GLOBAL complexv* work) {
    for (int n = 0; n < length; ++n) {
        if (!in_gap(gap, n, 1)) {
            const complexv value = load_complex_lanes(source + 2 * inner * n, lanes);
            work[n] = make_complexv(value.re, sign * value.im);
        }
    }
}

DEVICE void store_columns(GLOBAL const complexv* work, GLOBAL const int* places, int length,
                          int2 gap, float sign, GLOBAL float* destination, index_t inner,
                          int lanes) {
    for (int k = 0; k < length; ++k) {
        if (!in_gap(gap, k, 1)) {
            // The next task loads the neighbouring columns.
            prefetch_line(destination + 2 * inner * k + 2 * LANES);
            prefetch_line(destination + 2 * inner * k + 3 * LANES);
            const complexv value = work[places[k]];
            store_complex_lanes(make_complexv(value.re, sign * value.im),
                                destination + 2 * inner * k, lanes);
        }
    }
}

#if LANES > 1
// Lanes run along the outer axis, so squares of LANES rows are transposed in registers. A row has
// `count` complex numbers. Rows past the last repeat it, and are not stored.
DEVICE void load_rows(GLOBAL const float* data, const index_t* starts, int count, int2 gap,
                      float sign, GLOBAL complexv* work) {
    for (int first = 0; first < count; first += LANES / 2) {
        if (in_gap(gap, first, LANES / 2)) {
            continue;
        }
        floatv square[LANES];
        UNROLL
        for (int row = 0; row < LANES; ++row) {
            square[row] = load_first_lanes(data + 2 * (starts[row] + first), 2 * (count - first));
        }
        transpose_lanes(square);
        UNROLL
        for (int i = 0; i < LANES / 2; ++i) {
            work[first + i] = make_complexv(square[2 * i], sign * square[2 * i + 1]);
        }
    }
}

DEVICE void store_rows(GLOBAL const complexv* work, GLOBAL const int* places, int2 gap, float sign,
                       GLOBAL float* data, const index_t* starts, int count, int lanes) {
    for (int first = 0; first < count; first += LANES / 2) {
        if (in_gap(gap, first, LANES / 2)) {
            continue;
        }
        floatv square[LANES];
        UNROLL
        for (int i = 0; i < LANES / 2; ++i) {
            const complexv value = work[places[first + i]];
            square[2 * i] = value.re;
            square[2 * i + 1] = sign * value.im;
        }
        transpose_lanes(square);
        UNROLL
        for (int row = 0; row < LANES; ++row) {
            if (row < lanes) {
                store_first_lanes(square[row], data + 2 * (starts[row] + first),
                                  2 * (count - first));
            }
        }
    }
}
#endif

// With `listed`, only the `outer` outer indices in `blocks` are transformed.
KERNEL GROUP_SIZE(GROUP, 1, 1) void fft_lanes(GLOBAL float* data, index_t outer, int length,
                                              index_t inner, GLOBAL const int* blocks, int listed,
                                              int gap_first, int gap_stop, int across_rows,
                                              float sign, GLOBAL const int* radices,
                                              GLOBAL const float2* roots, GLOBAL const int* places,
                                              GLOBAL complexv* work_space, int work_size) {
    const index_t tasks_per_outer = (inner + LANES - 1) / LANES;
    const index_t tasks = across_rows ? (outer + LANES - 1) / LANES : outer * tasks_per_outer;
    const int interleaved = across_rows ? (int)inner : 1;
    const int2 gap = make_int2(gap_first * interleaved, gap_stop * interleaved);
    const int2 input_gap = sign > 0.0f ? gap : make_int2(0, 0);
    const int2 output_gap = sign > 0.0f ? make_int2(0, 0) : gap;
    GLOBAL complexv* work = work_space + (index_t)global_id(0) * work_size;

    const index_t stop = tasks * (global_id(0) + 1) / global_size(0);
    for (index_t task = tasks * global_id(0) / global_size(0); task < stop; ++task) {
        const index_t first_outer = across_rows ? task * LANES : task / tasks_per_outer;
        const index_t first_inner = across_rows ? 0 : task % tasks_per_outer * LANES;
        const index_t left = across_rows ? outer - first_outer : inner - first_inner;
        const int lanes = left < LANES ? (int)left : LANES;
        index_t starts[LANES];
        for (int row = 0; row < (across_rows ? LANES : 1); ++row) {
            const index_t index = first_outer + (row < lanes ? row : lanes - 1);
            starts[row] = (listed ? blocks[index] : index) * length * inner + first_inner;
        }

        if (!across_rows) {
            load_columns(data + 2 * starts[0], inner, lanes, length, input_gap, sign, work);
        }
#if LANES > 1
        else {
            load_rows(data, starts, length * interleaved, input_gap, sign, work);
        }
#endif
        for (int n = input_gap.x; n < input_gap.y; ++n) {
            work[n] = make_complexv(0.0f, 0.0f);
        }
        for (int i = 0; i < interleaved; ++i) {
            transform_lanes(work + i, interleaved, length, radices, roots,
                            work + length * interleaved);
        }
        if (!across_rows) {
            store_columns(work, places, length, output_gap, sign, data + 2 * starts[0], inner,
                          lanes);
        }
#if LANES > 1
        else {
            store_rows(work, places, output_gap, sign, data, starts, length * interleaved, lanes);
        }
#endif
    }
}
