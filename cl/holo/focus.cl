// The sums behind the focus metrics.

#include "angular_spectrum/pixels.cl"

// As FocusMetric.
#define METRIC_EDGES 1
#define METRIC_AMPLITUDE 2
#define METRIC_PHASE 3

// Gradients of this many times the root mean square count as edges.
#define EDGE_SIZE 3.0f

DEVICE complexv judged(GLOBAL const float2* field, Pixels at, int metric) {
    const complexv value = load_pixels(field, at);
    return metric == METRIC_EDGES ? value : real_lanes(sqrt(intensity_lanes(value)));
}

// A pixel's part of the score, from its energy over the mean energy. That of an edge is what
// exceeds the pseudo-Huber loss.
DEVICE floatv score_of(floatv energy, int metric) {
    if (metric == METRIC_PHASE) {
        return -(energy - 1.0f) * (energy - 1.0f);
    }
    const floatv root = sqrt(1.0f + energy * (1.0f / (EDGE_SIZE * EDGE_SIZE)));
    return energy * (root - 1.0f) / (root + 1.0f);
}

// (energy, score) summed down each column of a band of `band` rows, over `band_size`. The energy
// is the squared gradient, or for METRIC_PHASE the intensity. A first launch finds the mean that
// a second one, with `scoring`, needs. The region has a column and a row to spare.
KERNEL PIXEL_GROUP void sum_sharpness(GLOBAL const float2* field, int width, int left, int top,
                                      int columns, int rows, int band, float band_size, int metric,
                                      int scoring, GLOBAL const float2* mean, GLOBAL float2* sums) {
    const Pixels own = own_pixels(columns, (rows + band - 1) / band);
    if (own.count == 0) {
        return;
    }
    const float scale = scoring && mean->x > 1e-35f ? 1.0f / mean->x : 0.0f;
    Pixels at = pixels_at(left + own.x, top + own.y * band, width, top + rows);
    at.count = own.count;
    complexv here = judged(field, at, metric);
    complexv sum = real_lanes(0.0f);
    for (int row = own.y * band; row < min((own.y + 1) * band, rows); ++row) {
        const complexv right = judged(field + 1, at, metric);
        at.index += width;
        const complexv below = judged(field, at, metric);
        const floatv energy = metric == METRIC_PHASE
                                  ? intensity_lanes(here)
                                  : intensity_lanes(subtract_lanes(right, here)) +
                                        intensity_lanes(subtract_lanes(below, here));
        sum.re += energy;
        if (scoring) {
            sum.im += score_of(scale * energy, metric);
        }
        here = below;
    }
    store_pixels(scaled_lanes(1.0f / band_size, sum), sums, own);
}
