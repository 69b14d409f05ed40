// LANES forward Fourier transforms side by side, one in each vector lane, so that a butterfly is
// pure vertical arithmetic. In-place decimation in frequency (Gentleman and Sande, 1966) with mixed
// radices. The tables come from LaneFftTables.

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

// Splits each block of `span` elements into `radix` shorter transforms. `radix` is a literal at
// every call, so that the butterfly unrolls into registers.
DEVICE void unrolled_stage(GLOBAL complexv* work, int stride, int length, int span,
                           GLOBAL const float2* roots, const int radix) {
    const int part = span / radix;
    const int blocks = length / span;
    float2 radix_roots[LARGEST_UNROLLED_RADIX];
    UNROLL
    for (int p = 0; p < radix; ++p) {
        radix_roots[p] = roots[p * (length / radix)];
    }

    for (int block = 0; block < blocks; ++block) {
        for (int i = 0; i < part; ++i) {
            GLOBAL complexv* first = work + (block * span + i) * stride;
            complexv x[LARGEST_UNROLLED_RADIX];
            UNROLL
            for (int p = 0; p < radix; ++p) {
                x[p] = first[p * part * stride];
            }
            if (radix == 2) {
                butterfly_2(&x[0], &x[1]);
            } else if (radix == 4) {
                butterfly_4(x);
            } else if (radix == 8) {
                butterfly_8(x);
            } else {
                butterfly_odd(x, radix, radix_roots);
            }
            if (i > 0) {
                UNROLL
                for (int q = 1; q < radix; ++q) {
                    x[q] = times_complex(x[q], roots[q * i * blocks]);
                }
            }
            UNROLL
            for (int q = 0; q < radix; ++q) {
                first[q * part * stride] = x[q];
            }
        }
    }
}

// One butterfly of a prime too large for registers, folded as in butterfly_odd, with its twiddles.
DEVICE void prime_butterfly(GLOBAL complexv* x, int step, int radix, int length, int twiddle,
                            GLOBAL const float2* roots, GLOBAL complexv* folded) {
    const complexv first = x[0];
    complexv total = first;
    for (int p = 1; p <= radix / 2; ++p) {
        folded[p] = add_lanes(x[p * step], x[(radix - p) * step]);
        folded[radix - p] = subtract_lanes(x[p * step], x[(radix - p) * step]);
        total = add_lanes(total, folded[p]);
    }
    x[0] = total;
    for (int q = 1; q <= radix / 2; ++q) {
        complexv cosines = first;
        complexv sines = make_complexv(0.0f, 0.0f);
        const int advance = q * (length / radix);
        for (int p = 1, power = advance; p <= radix / 2; ++p) {
            cosines = add_scaled_lanes(cosines, roots[power].x, folded[p]);
            sines = add_scaled_lanes(sines, roots[power].y, folded[radix - p]);
            power += power < length - advance ? advance : advance - length;
        }
        x[q * step] = times_complex(add_lanes(cosines, times_i(sines)), roots[q * twiddle]);
        x[(radix - q) * step] =
            times_complex(subtract_lanes(cosines, times_i(sines)), roots[(radix - q) * twiddle]);
    }
}

// Transforms work[0], work[stride], ... and leaves frequency k at element places[k]. `spare` has
// room for the largest radix.
DEVICE void transform_lanes(GLOBAL complexv* work, int stride, int length,
                            GLOBAL const int* radices, GLOBAL const float2* roots,
                            GLOBAL complexv* spare) {
    for (int span = length; span > 1; span /= *radices++) {
        const int radix = *radices;
        if (radix == 8) {
            unrolled_stage(work, stride, length, span, roots, 8);
        } else if (radix == 4) {
            unrolled_stage(work, stride, length, span, roots, 4);
        } else if (radix == 2) {
            unrolled_stage(work, stride, length, span, roots, 2);
        } else if (radix == 3) {
            unrolled_stage(work, stride, length, span, roots, 3);
        } else if (radix == 5) {
            unrolled_stage(work, stride, length, span, roots, 5);
        } else if (radix == 7) {
            unrolled_stage(work, stride, length, span, roots, 7);
        } else {
            const int part = span / radix;
            for (int block = 0; block < length; block += span) {
                for (int i = 0; i < part; ++i) {
                    prime_butterfly(work + (block + i) * stride, part * stride, radix, length,
                                    i * (length / span), roots, spare);
                }
            }
        }
    }
}
