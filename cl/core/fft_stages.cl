// LANES forward Fourier transforms side by side, one in each vector lane, so that a butterfly is
// pure vertical arithmetic. In-place decimation in frequency (Gentleman and Sande, 1966) with mixed
// radices. The steps come from FftSteps, which spells a large prime's butterfly as a convolution.

#include "core/fft_butterflies.cl"

#define STOP 0
#define BUTTERFLIES 1 // split each block of radix * stride elements into `radix` shorter transforms
#define MOVE 2        // work[first + i * stride] = work[other + indices[i]] * factors[i]
#define CLEAR 3
#define ADD 4 // work[first] += work[other]

#define PRIME_OUTPUTS 4

typedef struct {
    int action;
    int first; // of the `count` elements that it writes
    int count;
    int stride;
    int radix;
    int other;   // what it reads; for butterflies, spare room
    int factors; // or -1. Butterflies have radix - 1 twiddles for each stride, then their roots.
    int indices;
} Step;

// Part by part: a whole struct would be copied in half-width pieces.
DEVICE void put_lanes(complexv value, GLOBAL complexv* to) {
    to->re = value.re;
    to->im = value.im;
}

DEVICE complexv get_lanes(GLOBAL const complexv* from) { return make_complexv(from->re, from->im); }

// `radix` is a literal at every call, so that the butterfly unrolls into registers.
DEVICE void unrolled_stage(GLOBAL complexv* work, Step step, GLOBAL const float2* twiddles,
                           const int radix) {
    const offset_t stride = step.stride;
    float2 roots[LARGEST_UNROLLED_RADIX];
    UNROLL
    for (int p = 0; p < radix; ++p) {
        roots[p] = twiddles[stride * (radix - 1) + p];
    }

    for (int block = 0; block < step.count; block += radix * step.stride) {
        for (offset_t i = 0; i < stride; ++i) {
            GLOBAL complexv* first = work + step.first + block + i;
            complexv x[LARGEST_UNROLLED_RADIX];
            UNROLL
            for (int p = 0; p < radix; ++p) {
                x[p] = get_lanes(first + p * stride);
            }
            if (radix == 2) {
                butterfly_2(&x[0], &x[1]);
            } else if (radix == 4) {
                butterfly_4(x);
            } else if (radix == 8) {
                butterfly_8(x);
            } else {
                butterfly_odd(x, radix, roots);
            }
            if (i > 0) {
                UNROLL
                for (int q = 1; q < radix; ++q) {
                    x[q] = times_complex(x[q], twiddles[i * (radix - 1) + q - 1]);
                }
            }
            UNROLL
            for (int q = 0; q < radix; ++q) {
                put_lanes(x[q], first + q * stride);
            }
        }
    }
}

// One butterfly of a prime too large for registers, folded as in butterfly_odd. Each load serves
// PRIME_OUTPUTS pairs of outputs, and `roots` lie in the order of their use.
DEVICE void prime_butterfly(GLOBAL complexv* x, int stride, int radix,
                            GLOBAL const float2* twiddles, GLOBAL const float2* roots,
                            GLOBAL complexv* folded) {
    const complexv first = get_lanes(x);
    complexv total = first;
    for (int p = 1; p <= radix / 2; ++p) {
        complexv a = get_lanes(x + p * stride);
        complexv b = get_lanes(x + (radix - p) * stride);
        butterfly_2(&a, &b);
        put_lanes(a, folded + 2 * p - 2);
        put_lanes(b, folded + 2 * p - 1);
        total = add_lanes(total, a);
    }
    put_lanes(total, x);
    for (int lowest = 1; lowest <= radix / 2; lowest += PRIME_OUTPUTS) {
        complexv cosines[PRIME_OUTPUTS];
        complexv sines[PRIME_OUTPUTS];
        UNROLL
        for (int j = 0; j < PRIME_OUTPUTS; ++j) {
            cosines[j] = first;
            sines[j] = real_lanes(0.0f);
        }
        for (int p = 0; p < radix - 1; p += 2, roots += PRIME_OUTPUTS) {
            UNROLL
            for (int j = 0; j < PRIME_OUTPUTS; ++j) {
                cosines[j] = add_scaled_lanes(cosines[j], roots[j].x, get_lanes(folded + p));
                sines[j] = add_scaled_lanes(sines[j], roots[j].y, get_lanes(folded + p + 1));
            }
        }
        UNROLL
        for (int j = 0; j < PRIME_OUTPUTS; ++j) {
            const int q = lowest + j;
            if (q <= radix / 2) {
                const complexv turned = times_i(sines[j]);
                put_lanes(times_complex(add_lanes(cosines[j], turned), twiddles[q - 1]),
                          x + q * stride);
                put_lanes(
                    times_complex(subtract_lanes(cosines[j], turned), twiddles[radix - q - 1]),
                    x + (radix - q) * stride);
            }
        }
    }
}

DEVICE void prime_stage(GLOBAL complexv* work, Step step, GLOBAL const float2* twiddles) {
    for (int block = 0; block < step.count; block += step.radix * step.stride) {
        for (int i = 0; i < step.stride; ++i) {
            prime_butterfly(work + step.first + block + i, step.stride, step.radix,
                            twiddles + i * (step.radix - 1),
                            twiddles + step.stride * (step.radix - 1), work + step.other);
        }
    }
}

// Transforms the lines at the start of `work`, and leaves frequency k at FftSteps::places[k].
DEVICE void transform_lanes(GLOBAL complexv* work, GLOBAL const Step* steps,
                            GLOBAL const float2* factors, GLOBAL const int* indices) {
    for (Step step = *steps; step.action != STOP; step = *++steps) {
        if (step.action == MOVE) {
            for (int i = 0; i < step.count; ++i) {
                const complexv value = get_lanes(work + step.other + indices[step.indices + i]);
                put_lanes(step.factors < 0 ? value
                                           : times_complex(value, factors[step.factors + i]),
                          work + step.first + i * step.stride);
            }
        } else if (step.action == CLEAR) {
            for (int i = 0; i < step.count; ++i) {
                put_lanes(real_lanes(0.0f), work + step.first + i);
            }
        } else if (step.action == ADD) {
            put_lanes(add_lanes(work[step.first], work[step.other]), work + step.first);
        } else if (step.radix == 8) {
            unrolled_stage(work, step, factors + step.factors, 8);
        } else if (step.radix == 4) {
            unrolled_stage(work, step, factors + step.factors, 4);
        } else if (step.radix == 2) {
            unrolled_stage(work, step, factors + step.factors, 2);
        } else if (step.radix == 3) {
            unrolled_stage(work, step, factors + step.factors, 3);
        } else if (step.radix == 5) {
            unrolled_stage(work, step, factors + step.factors, 5);
        } else if (step.radix == 7) {
            unrolled_stage(work, step, factors + step.factors, 7);
        } else {
            prime_stage(work, step, factors + step.factors);
        }
    }
}
