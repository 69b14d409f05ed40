// The parts of a Lanczos step as launches that the whole device shares.

#include "calibration/lanczos.cl"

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
    const floatv scale = unit_scale(norm);
    for (int i = local_id(0) * LANES; i < length; i += GROUP * LANES) {
        store_at(scaled_lanes(scale, load_at(vector, i, length - i)), vector, i, length - i);
    }
    if (local_id(0) == 0) {
        entries[0] = make_float2(overlap[0].x, norm);
    }
}
