// Gaussian noise in which each pair of floats depends only on the seed and its index: SplitMix64
// (Steele, Lea and Flood 2014) as a counter-based generator, then the Box-Muller transform.

#include "core/stretches.cl"

DEVICE index_t scrambled(index_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9UL;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBUL;
    return bits ^ (bits >> 31);
}

DEVICE complexv normal_pairs(index_t seed, index_t first) {
    const float unit = 1.0f / 2147483648.0f;
    float chances[LANES];
    float turns[LANES];
    for (int lane = 0; lane < LANES; ++lane) {
        const index_t bits = scrambled(scrambled(seed) + (first + lane + 1) * 0x9E3779B97F4A7C15UL);
        chances[lane] = ((float)(int)(bits >> 33) + 0.5f) * unit;
        turns[lane] = (float)(int)(bits & 0x7FFFFFFF) * unit - 0.5f;
    }
    const floatv radius = sqrt(fabs(2.0f * log(load_lanes(chances))));
    const floatv angle = 6.28318531f * load_lanes(turns);
    return make_complexv(radius * cos(angle), radius * sin(angle));
}

KERNEL GROUP_SIZE(GROUP, 1, 1) void add_noise(GLOBAL float* data, index_t floats, float deviation,
                                              index_t seed) {
    const Stretch stretch = own_stretch(1, (floats + 1) / 2);
    ALONG_STRETCH(pair, stretch) {
        const complexv noise = scaled_lanes(deviation, normal_pairs(seed, pair));
        const int count = floats - 2 * pair < 2 * LANES ? (int)(floats - 2 * pair) : 2 * LANES;
        GLOBAL float* low = data + 2 * pair;
        GLOBAL float* high = low + LANES;
        store_first_lanes(load_first_lanes(low, count) + zip_low_lanes(noise.re, noise.im), low,
                          count);
        store_first_lanes(load_first_lanes(high, count - LANES) +
                              zip_high_lanes(noise.re, noise.im),
                          high, count - LANES);
    }
}
