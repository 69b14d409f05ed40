// Fourier transforms of up to eight elements, in registers.

#include "core/complex_lanes.cl"

#define LARGEST_UNROLLED_RADIX 8

DEVICE void butterfly_2(complexv* a, complexv* b) {
    const complexv sum = add_lanes(*a, *b);
    *b = subtract_lanes(*a, *b);
    *a = sum;
}

DEVICE void butterfly_4(complexv* x) {
    butterfly_2(&x[0], &x[2]);
    butterfly_2(&x[1], &x[3]);
    butterfly_2(&x[0], &x[1]);
    const complexv difference = x[2];
    const complexv turned = times_i(x[3]);
    x[2] = x[1];
    x[1] = subtract_lanes(difference, turned);
    x[3] = add_lanes(difference, turned);
}

DEVICE void butterfly_8(complexv* x) {
    UNROLL
    for (int i = 0; i < 4; ++i) {
        butterfly_2(&x[i], &x[i + 4]);
    }
    const float c = M_SQRT1_2_F;
    complexv even[4] = {x[0], x[1], x[2], x[3]};
    complexv odd[4] = {x[4], make_complexv(c * (x[5].re + x[5].im), c * (x[5].im - x[5].re)),
                       make_complexv(x[6].im, -x[6].re),
                       make_complexv(c * (x[7].im - x[7].re), -c * (x[7].re + x[7].im))};
    butterfly_4(even);
    butterfly_4(odd);
    UNROLL
    for (int i = 0; i < 4; ++i) {
        x[2 * i] = even[i];
        x[2 * i + 1] = odd[i];
    }
}

// Outputs q and radix - q of an odd transform share their products: with s and d the sum and
// difference of inputs p and radix - p, they are x[0] + sum of (s Re w +- i d Im w), w = root^(p
// q).
DEVICE void butterfly_odd(complexv* x, const int radix, const float2* radix_roots) {
    complexv folded[LARGEST_UNROLLED_RADIX];
    UNROLL
    for (int p = 0; p < radix; ++p) {
        folded[p] = x[p];
    }
    UNROLL
    for (int p = 1; p <= radix / 2; ++p) {
        butterfly_2(&folded[p], &folded[radix - p]);
        x[0] = add_lanes(x[0], folded[p]);
    }
    UNROLL
    for (int q = 1; q <= radix / 2; ++q) {
        complexv cosines = folded[0];
        complexv sines = make_complexv(-0.0f, -0.0f);
        UNROLL
        for (int p = 1; p <= radix / 2; ++p) {
            cosines = add_scaled_lanes(cosines, radix_roots[p * q % radix].x, folded[p]);
            sines = add_scaled_lanes(sines, radix_roots[p * q % radix].y, folded[radix - p]);
        }
        x[q] = add_lanes(cosines, times_i(sines));
        x[radix - q] = subtract_lanes(cosines, times_i(sines));
    }
}
