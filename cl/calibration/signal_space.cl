// The Lanczos process that finds ESPIRiT's signal space. Its vectors are (coil, tap), where a tap
// is a position in the window, and the basis is one vector after another.

#include "calibration/products.cl"

// Puts a vector at its `places` in a block of k-space.
KERNEL GROUP_SIZE(256, 1, 1) void place_window(GLOBAL const float2* RESTRICT vector,
                                               GLOBAL const int* RESTRICT places,
                                               GLOBAL float2* RESTRICT block, int length) {
    if (global_id(0) < length) {
        block[places[global_id(0)]] = vector[global_id(0)];
    }
}

KERNEL GROUP_SIZE(256, 1, 1) void take_window(GLOBAL const float2* RESTRICT block,
                                              GLOBAL const int* RESTRICT places,
                                              GLOBAL float2* RESTRICT vector, int length) {
    if (global_id(0) < length) {
        vector[global_id(0)] = block[places[global_id(0)]];
    }
}

// overlaps[i] = basis[i]^H vector, by one group each.
KERNEL GROUP_SIZE(GROUP, 1, 1) void find_overlaps(GLOBAL const float2* basis,
                                                  GLOBAL const float2* vector,
                                                  GLOBAL float2* RESTRICT overlaps, int length) {
    LOCAL float2 shares[GROUP];
    GLOBAL const float2* row = basis + (index_t)group_id(0) * length;
    const float2 total = group_total(add_inner_product(zero_lanes(), row, vector, length), shares);
    if (local_id(0) == 0) {
        overlaps[group_id(0)] = total;
    }
}

// vector -= the sum of overlaps[i] basis[i]
KERNEL GROUP_SIZE(GROUP, 1, 1) void remove_overlaps(GLOBAL const float2* basis,
                                                    GLOBAL const float2* RESTRICT overlaps,
                                                    GLOBAL float2* vector, int length, int rows) {
    const int first = global_id(0) * LANES;
    const int left = length - first;
    if (left <= 0) {
        return;
    }
    complexv sum = zero_lanes();
    for (int row = 0; row < rows; ++row) {
        sum = add_product(sum, lanes_of(overlaps[row]),
                          load_at(basis, (index_t)row * length + first, left));
    }
    store_at(subtract_lanes(load_at(vector, first, left), sum), vector, first, left);
}

// One group scales the vector to unit length, and records the step's entries of the tridiagonal
// matrix: the newest overlap, and that length.
KERNEL GROUP_SIZE(GROUP, 1, 1) void finish_step(GLOBAL float2* vector,
                                                GLOBAL const float2* RESTRICT overlap,
                                                GLOBAL float2* RESTRICT entries, int length) {
    LOCAL float2 shares[GROUP];
    const float norm =
        sqrt(group_total(add_inner_product(zero_lanes(), vector, vector, length), shares).x);
    // Nothing is left of noiseless data below this, and its direction could not be kept orthogonal.
    const floatv scale = (floatv)(norm > 1e-8f ? 1.0f / norm : 0.0f);
    for (int i = local_id(0) * LANES; i < length; i += GROUP * LANES) {
        store_at(scaled_lanes(scale, load_at(vector, i, length - i)), vector, i, length - i);
    }
    if (local_id(0) == 0) {
        entries[0] = make_float2(overlap[0].x, norm);
    }
}

// kernels[i][r] = the sum over steps of basis[step][i] weights[step][r]. The rank is padded to
// whole lanes, and comes last so that sums over it are contiguous.
KERNEL GROUP_SIZE(GROUP, 1, 1) void combine_basis(GLOBAL const float2* RESTRICT basis,
                                                  GLOBAL const float* RESTRICT weights,
                                                  GLOBAL float2* RESTRICT kernels, int length,
                                                  int steps, int rank) {
    const int first = global_id(0) * LANES;
    const int i = global_id(1);
    if (first >= rank) {
        return;
    }
    complexv sum = zero_lanes();
    for (int step = 0; step < steps; ++step) {
        const complexv value = lanes_of(basis[(index_t)step * length + i]);
        sum = add_lanes(sum, scaled_lanes(load_lanes(weights + step * rank + first), value));
    }
    store_at(sum, kernels, (index_t)i * rank + first, LANES);
}

// The mean over taps t of P[(row, t + lag), (column, t)], where P projects on the kernels. A group
// takes one lag of one pair of coils, and the result is (lag z, lag y, lag x, pair).
KERNEL GROUP_SIZE(GROUP, 1, 1) void correlate_kernels(GLOBAL const float2* RESTRICT kernels,
                                                      GLOBAL float2* RESTRICT lags, int rank,
                                                      int size_x, int size_y, int size_z) {
    LOCAL float2 shares[GROUP];
    const int pair = group_id(1);
    int row = 0;
    int column = pair;
    while (column > row) {
        column -= ++row;
    }
    const int lags_x = 2 * size_x - 1;
    const int lags_y = 2 * size_y - 1;
    const int lag_x = group_id(0) % lags_x - (size_x - 1);
    const int lag_y = group_id(0) / lags_x % lags_y - (size_y - 1);
    const int lag_z = group_id(0) / lags_x / lags_y - (size_z - 1);
    const int taps = size_x * size_y * size_z;
    const int shift = (row - column) * taps + (lag_z * size_y + lag_y) * size_x + lag_x;
    const int run = (size_x - max(lag_x, -lag_x)) * rank;

    complexv sum = zero_lanes();
    for (int z = max(0, -lag_z); z < min(size_z, size_z - lag_z); ++z) {
        for (int y = max(0, -lag_y); y < min(size_y, size_y - lag_y); ++y) {
            const int i = column * taps + (z * size_y + y) * size_x + max(0, -lag_x);
            sum = add_inner_product(sum, kernels + (index_t)i * rank,
                                    kernels + (index_t)(i + shift) * rank, run);
        }
    }
    const float2 total = group_total(sum, shares);
    if (local_id(0) == 0) {
        lags[group_id(0) * group_count(1) + pair] = total * (1.0f / (float)taps);
    }
}
