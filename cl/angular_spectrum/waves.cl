// Spherical and tilted waves in the image plane.

#include "angular_spectrum/chirp.cl"
#include "angular_spectrum/transfer.cl"

// One quadrant of the field of a point source, `depth` wavelengths away. The tables hold squared
// coordinates in wavelengths. With r the distance to the source, it is
//     exact:    depth / r^2 (1 / (2 pi r) - i) exp(2 pi i r)
//     paraxial: -i / depth exp(2 pi i r^2 / (2 depth))
KERNEL PIXEL_GROUP void impulse_response(GLOBAL float2* quadrant, int width, int height, int exact,
                                         float depth, float2 depth_squared, float2 half_inverse,
                                         GLOBAL const float* x_table, GLOBAL const float* y_table) {
    const Pixels at = own_pixels(width, height);
    if (at.count == 0) {
        return;
    }
    const precisev along_x = lanes_of_table(x_table, (width + LANES - 1) / LANES * LANES, at.x);
    const precisev along_y = entry_of_table(y_table, height, at.y);
    const precisev r_squared =
        precise_sum(precise_sum(splat_precise(depth_squared), along_y), along_x);
    const precisev r = precise_root(r_squared);

    const floatv turns = exact ? (r.high - whole_near(r.high)) + r.low
                               : reduced_product(splat_precise(half_inverse), r_squared);
    const floatv size = exact ? depth / r_squared.high : splat(1.0f / depth);
    const floatv near_term = exact ? size / (2.0f * M_PI_F * r.high) : splat(0.0f);
    store_pixels(product_lanes(make_complexv(near_term, -size), phasor(turns)), quadrant, at);
}

// exp(2 pi i (a n^2 + b n + c)) for n from 0. The coefficients count 2^-64 turns, so that whole
// turns drop out as the integers overflow.
KERNEL void fill_chirp(GLOBAL float2* phasors, int size, index_t a, index_t b, index_t c) {
    const int n = global_id(0);
    if (n < size) {
        const int top_bits = (int)(((a * n + b) * n + c) >> 32);
        const float angle = (float)top_bits * (M_PI_F / 2147483648.0f);
        phasors[n] = make_float2(cos(angle), sin(angle));
    }
}

// gain (field - level) chirp. The output may be the field itself.
KERNEL PIXEL_GROUP void apply_chirp(GLOBAL const float2* field, int width, int height,
                                    GLOBAL const float2* level, float level_weight,
                                    GLOBAL const float2* chirp, float2 gain, int form,
                                    GLOBAL float* image) {
    const Pixels at = own_pixels(width, height);
    if (at.count > 0) {
        const complexv value = plus_complex(load_pixels(field, at), -level_weight * *level);
        store_as(form, times_complex(product_lanes(value, chirp_at(chirp, width, at)), gain), image,
                 at);
    }
}
