// LANES complex numbers, with real and imaginary parts apart so that arithmetic needs no shuffles.

#include "prelude/lanes.cl"

typedef struct {
    floatv re;
    floatv im;
} complexv;

DEVICE complexv make_complexv(floatv re, floatv im) {
    complexv value;
    value.re = re;
    value.im = im;
    return value;
}

DEVICE complexv real_lanes(floatv re) {
    const floatv zero = 0.0f;
    return make_complexv(re, zero);
}

DEVICE complexv scaled_lanes(floatv factor, complexv a) {
    return make_complexv(factor * a.re, factor * a.im);
}

DEVICE complexv choose_lanes(intv condition, complexv chosen, complexv otherwise) {
    return make_complexv(condition ? chosen.re : otherwise.re,
                         condition ? chosen.im : otherwise.im);
}

DEVICE complexv add_lanes(complexv a, complexv b) {
    return make_complexv(a.re + b.re, a.im + b.im);
}

DEVICE complexv subtract_lanes(complexv a, complexv b) {
    return make_complexv(a.re - b.re, a.im - b.im);
}

// sum + weight * a
DEVICE complexv add_scaled_lanes(complexv sum, float weight, complexv a) {
    return make_complexv(sum.re + weight * a.re, sum.im + weight * a.im);
}

// sum + a * b. The brackets keep the products out of the chain that a running sum waits for.
DEVICE complexv add_product(complexv sum, complexv a, complexv b) {
    return make_complexv(sum.re + (a.re * b.re - a.im * b.im),
                         sum.im + (a.re * b.im + a.im * b.re));
}

// sum + conj(a) * b
DEVICE complexv add_conjugate_product(complexv sum, complexv a, complexv b) {
    return add_product(sum, make_complexv(a.re, -a.im), b);
}

DEVICE complexv times_i(complexv a) { return make_complexv(-a.im, a.re); }

DEVICE complexv times_complex(complexv a, float2 factor) {
    return make_complexv(a.re * factor.x - a.im * factor.y, a.re * factor.y + a.im * factor.x);
}

// The first `count` of LANES consecutive complex numbers, given as pairs of floats.
DEVICE complexv load_complex_lanes(GLOBAL const float* source, int count) {
    const floatv low = load_first_lanes(source, 2 * count);
    const floatv high = load_first_lanes(source + LANES, 2 * count - LANES);
    return make_complexv(even_lanes(low, high), odd_lanes(low, high));
}

DEVICE void store_complex_lanes(complexv value, GLOBAL float* destination, int count) {
    store_first_lanes(zip_low_lanes(value.re, value.im), destination, 2 * count);
    store_first_lanes(zip_high_lanes(value.re, value.im), destination + LANES, 2 * count - LANES);
}
