// Real transforms by way of complex ones. A row of even length N is already N / 2 complex numbers
// z = even + i odd, and X[k] = (Z[k] + Z*[-k]) / 2 - i root^k (Z[k] - Z*[-k]) / 2. A row of odd
// length is widened to complex. `count` is the number of elements that a kernel writes.

#include "core/complex.cl"

KERNEL void widen(GLOBAL const float* signal, GLOBAL float2* packed, int count) {
    const int i = global_id(0);
    if (i < count) {
        packed[i] = make_float2(signal[i], 0.0f);
    }
}

KERNEL void narrow(GLOBAL const float2* packed, GLOBAL float* signal, int count) {
    const int i = global_id(0);
    if (i < count) {
        signal[i] = packed[i].x;
    }
}

// (a + b) + i factor (a - b)
DEVICE float2 recombine(float2 a, float2 b, float2 factor) {
    return a + b + complex_product(make_float2(-factor.y, factor.x), a - b);
}

KERNEL void unpack_spectrum(GLOBAL const float2* packed, GLOBAL float2* spectrum, int count,
                            int length, GLOBAL const float2* roots) {
    const int i = global_id(0);
    if (i >= count) {
        return;
    }
    const int nyquist = length / 2;
    const index_t row = i / (nyquist + 1);
    const int k = i % (nyquist + 1);
    if (length % 2 == 1) {
        spectrum[i] = packed[row * length + k];
        return;
    }
    GLOBAL const float2* z = packed + row * nyquist;
    spectrum[i] =
        0.5f * recombine(z[k % nyquist], conjugate(z[(nyquist - k) % nyquist]), -roots[k]);
}

KERNEL void pack_spectrum(GLOBAL const float2* spectrum, GLOBAL float2* packed, int count,
                          int length, GLOBAL const float2* roots) {
    const int i = global_id(0);
    if (i >= count) {
        return;
    }
    const int nyquist = length / 2;
    const int packed_length = length % 2 == 1 ? length : nyquist;
    GLOBAL const float2* x = spectrum + (index_t)(i / packed_length) * (nyquist + 1);
    const int k = i % packed_length;
    if (length % 2 == 1) {
        packed[i] = k <= nyquist ? x[k] : conjugate(x[length - k]);
    } else if (k == 0) {
        // A real signal has no imaginary part at either end of its spectrum.
        packed[i] = make_float2(x[0].x + x[nyquist].x, x[0].x - x[nyquist].x);
    } else {
        packed[i] = recombine(x[k], conjugate(x[nyquist - k]), conjugate(roots[k]));
    }
}
