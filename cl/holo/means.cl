// The mean of a complex image or of its margin, as a tree of short sums in a fixed order.

#include "angular_spectrum/pixels.cl"

// Sums down each column of a band of `band` rows, of the pixels within `margin` of an edge.
KERNEL PIXEL_GROUP void sum_bands(GLOBAL const float2* image, int width, int height, int margin,
                                  int band, GLOBAL float2* sums) {
    const Pixels own = own_pixels(width, (height + band - 1) / band);
    if (own.count == 0) {
        return;
    }
    const intv x = own.x + lane_indices();
    const floatv at_side = x < margin || x >= width - margin ? splat(1.0f) : splat(0.0f);
    const int reaches_side = own.x < margin || own.x + LANES > width - margin;

    complexv sum = real_lanes(0.0f);
    for (int y = own.y * band; y < min((own.y + 1) * band, height); ++y) {
        const int whole_row = y < margin || y >= height - margin;
        if (whole_row || reaches_side) {
            const complexv value = load_pixels(image, pixels_at(own.x, y, width, height));
            sum = add_lanes(sum, whole_row ? value : scaled_lanes(at_side, value));
        }
    }
    store_pixels(sum, sums, own);
}

// values[i] = scale (values[i] + values[i + stride] + ...), written to `sums`, which may be
// `values`.
KERNEL void fold_sums(GLOBAL const float2* values, int count, int stride, float scale,
                      GLOBAL float2* sums) {
    if (global_id(0) < stride) {
        float2 sum = make_float2(0.0f, 0.0f);
        for (int i = global_id(0); i < count; i += stride) {
            sum += values[i];
        }
        sums[global_id(0)] = scale * sum;
    }
}
