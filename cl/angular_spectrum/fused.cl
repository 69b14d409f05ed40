// The schedule for CPUs, where a trip through memory costs as much as the arithmetic of an FFT.
// A 2-D transform is two passes, and everything else happens as a pass loads or stores its lines:
// padding, the transfer function, cropping, and the amplitude or phase. Lines that are all padding
// or outside the pupil are never transformed.
//
// Between passes the data lie in strips: (strip, place along the line) of complexv, whose lanes
// are LANES neighbouring lines. A pass reads a strip from end to end, and transposes as it stores.

#include "angular_spectrum/transfer.cl"
#include "core/complex.cl"
#include "core/fft_stages.cl"

#define FORWARD_ROWS 0
#define FORWARD_COLUMNS 1
#define INVERSE_COLUMNS 2
#define INVERSE_ROWS 3

// As Pass in src/holo/fused_convolution.cpp, which describes the fields.
typedef struct {
    int step;
    int lines, length;
    int inputs, head, outputs;
    int work_size;
    int mirrored, form;
} Pass;

DEVICE int whole_lanes(int count) { return (count + LANES - 1) / LANES * LANES; }

// Inputs from `head` on are negative frequencies, which go to the end of the line.
DEVICE int place_of_input(Pass pass, int input) {
    return input < pass.head ? input : input + pass.length - pass.inputs;
}

DEVICE void load_image_rows(Pass pass, GLOBAL const float2* image, int first_row, float2 level,
                            GLOBAL complexv* work) {
    for (int x = 0; x < pass.inputs; x += LANES) {
        floatv re[LANES], im[LANES];
        for (int row = 0; row < LANES; ++row) {
            const Pixels at = pixels_at(x, first_row + row, pass.inputs, pass.lines);
            const complexv value = load_pixels(image, at);
            re[row] = value.re - level.x;
            im[row] = value.im - level.y;
        }
        transpose_lanes(re);
        transpose_lanes(im);
        UNROLL
        for (int i = 0; i < LANES; ++i) {
            work[x + i] = make_complexv(re[i], im[i]);
        }
    }
}

DEVICE void load_strip(Pass pass, GLOBAL const complexv* strip, GLOBAL complexv* work) {
    for (int input = 0; input < pass.inputs; ++input) {
        work[place_of_input(pass, input)] = strip[input];
    }
}

// The transfer function is even, so one value serves the frequencies fy and -fy.
DEVICE void load_filtered(Pass pass, GLOBAL const complexv* strip, Transfer transfer,
                          precisev along_x, GLOBAL const float* y_table,
                          GLOBAL const complexv* response, GLOBAL complexv* work) {
    for (int k = 0; k <= pass.inputs / 2; ++k) {
        const precisev along_y = entry_of_table(y_table, whole_lanes(pass.inputs), k);
        const complexv factor = transfer_function(transfer, along_x, along_y, response[k]);
        const int mirror = k == 0 ? 0 : pass.inputs - k;
        work[k] = product_lanes(strip[k], factor);
        work[place_of_input(pass, mirror)] = product_lanes(strip[mirror], factor);
    }
}

DEVICE void fill_padding(Pass pass, GLOBAL complexv* work) {
    for (int n = pass.head; n < pass.head + pass.length - pass.inputs; ++n) {
        work[n] = real_lanes(0.0f);
    }
    for (int n = 1; pass.mirrored && n < pass.inputs; ++n) {
        work[pass.length - n] = work[n];
    }
}

// Squares of LANES outputs, turned so that lanes run along the line: into the rows of an image,
// or into strips for the pass along the other axis.
DEVICE void store_transposed(Pass pass, GLOBAL const complexv* work, GLOBAL const int* places,
                             int first_line, float2 level, GLOBAL float* destination) {
    for (int first = 0; first < pass.outputs; first += LANES) {
        floatv re[LANES], im[LANES];
        UNROLL
        for (int i = 0; i < LANES; ++i) {
            re[i] = work[places[first + i]].re;
            im[i] = work[places[first + i]].im;
        }
        transpose_lanes(re);
        transpose_lanes(im);
        if (pass.step == INVERSE_ROWS) {
            for (int i = 0; i < LANES && first_line + i < pass.lines; ++i) {
                store_as(pass.form, plus_complex(make_complexv(re[i], im[i]), level), destination,
                         pixels_at(first, first_line + i, pass.outputs, pass.lines));
            }
        } else {
            GLOBAL complexv* strip =
                (GLOBAL complexv*)destination + (index_t)(first / LANES) * whole_lanes(pass.lines);
            UNROLL
            for (int i = 0; i < LANES; ++i) {
                strip[first_line + i] = make_complexv(re[i], im[i]);
            }
        }
    }
}

// All four passes are one kernel, so that the transform is compiled once. `places` says where
// each output lies after it; an inverse transform is the forward one read backwards.
KERNEL GROUP_SIZE(1, 1, 1) void fused_pass(Pass pass, GLOBAL const float2* source,
                                           GLOBAL float* destination, GLOBAL const float2* level,
                                           float2 level_gain, Transfer transfer,
                                           GLOBAL const float* x_table, GLOBAL const float* y_table,
                                           GLOBAL const complexv* response,
                                           GLOBAL const int* radices, GLOBAL const float2* roots,
                                           GLOBAL const int* places, GLOBAL complexv* work_space) {
    GLOBAL complexv* work = work_space + (index_t)global_id(0) * pass.work_size;
    const float2 offset = complex_product(*level, level_gain);
    const int strips = whole_lanes(pass.lines) / LANES;
    const int stop = strips * (global_id(0) + 1) / global_size(0);

    for (int strip = strips * global_id(0) / global_size(0); strip < stop; ++strip) {
        const index_t start = (index_t)strip * whole_lanes(pass.inputs);
        GLOBAL const complexv* input = (GLOBAL const complexv*)source + start;
        if (pass.step == FORWARD_ROWS) {
            load_image_rows(pass, source, strip * LANES, offset, work);
        } else if (pass.step == INVERSE_COLUMNS) {
            load_filtered(pass, input, transfer,
                          lanes_of_table(x_table, whole_lanes(pass.lines), strip * LANES), y_table,
                          transfer.model == MODEL_STORED ? response + start : input, work);
        } else {
            load_strip(pass, input, work);
        }
        fill_padding(pass, work);

        transform_lanes(work, 1, pass.length, radices, roots, work + pass.length);

        if (pass.step == FORWARD_COLUMNS) {
            GLOBAL complexv* output =
                (GLOBAL complexv*)destination + (index_t)strip * whole_lanes(pass.outputs);
            for (int k = 0; k < pass.outputs; ++k) {
                output[k] = work[places[k]];
            }
        } else {
            store_transposed(pass, work, places, strip * LANES, offset, destination);
        }
    }
}
