// output = sum of weights * input over some axes, where a stride of zero repeats an array.

#include "core/stretches.cl"

// The values of WeightForm.
#define CONJUGATE 1
#define SQUARED_MAGNITUDE 2

typedef struct {
    index_t weights;
    index_t input;
} Offsets;

typedef struct {
    index_t size;
    Offsets stride;
} OutputAxis;

DEVICE complexv load_strided(GLOBAL const float* array, int is_complex, index_t index,
                             index_t stride, int count) {
    if (LANES == 1 || stride == 1) {
        return load_numbers(array, is_complex, index, count);
    }
    if (stride == 0) {
        const floatv re = array[is_complex ? 2 * index : index];
        const floatv im = is_complex ? array[2 * index + 1] : 0.0f;
        return make_complexv(re, im);
    }
    float re[LANES] = {0.0f};
    float im[LANES] = {0.0f};
    for (int lane = 0; lane < count; ++lane, index += stride) {
        re[lane] = array[is_complex ? 2 * index : index];
        im[lane] = is_complex ? array[2 * index + 1] : 0.0f;
    }
    return make_complexv(load_lanes(re), load_lanes(im));
}

DEVICE complexv weighted(complexv weight, int form, complexv value) {
    if (form == SQUARED_MAGNITUDE) {
        return scaled_lanes(weight.re * weight.re + weight.im * weight.im, value);
    }
    if (!COMPLEX_WEIGHTS) {
        return scaled_lanes(weight.re, value);
    }
    return add_lanes(scaled_lanes(weight.re, value),
                     scaled_lanes(form == CONJUGATE ? -weight.im : weight.im, times_i(value)));
}

// `axes` lists the output's axes, fastest first: the first runs along the rows. `terms` holds the
// offsets of the products that add up to one output element.
KERNEL GROUP_SIZE(GROUP, 1, 1) void broadcast_product(GLOBAL const float* weights, int form,
                                                      GLOBAL const float* input,
                                                      GLOBAL float* output, index_t rows,
                                                      GLOBAL const OutputAxis* axes, int rank,
                                                      GLOBAL const Offsets* terms, int term_count) {
    const index_t length = axes[0].size;
    const Offsets step = axes[0].stride;
    const Stretch stretch = own_stretch(rows, length);

    index_t weights_row = 0;
    index_t input_row = 0;
    index_t rest = stretch.row;
    for (int axis = 1; axis < rank; ++axis) {
        const index_t slower = axis + 1 < rank ? rest / axes[axis].size : 0;
        const index_t place = rest - slower * axes[axis].size;
        weights_row += place * axes[axis].stride.weights;
        input_row += place * axes[axis].stride.input;
        rest = slower;
    }

    ALONG_STRETCH(column, stretch) {
        const int count = lanes_in_row(column, length);
        const index_t weights_first = weights_row + column * step.weights;
        const index_t input_first = input_row + column * step.input;
        complexv sum = real_lanes(0.0f);
        for (int term = 0; term < term_count; ++term) {
            const complexv weight = load_strided(
                weights, COMPLEX_WEIGHTS, weights_first + terms[term].weights, step.weights, count);
            const complexv value =
                load_strided(input, COMPLEX, input_first + terms[term].input, step.input, count);
            sum = add_lanes(sum, weighted(weight, form, value));
        }
        store_elements(sum, output, stretch.row * length + column, count);
    }
}
