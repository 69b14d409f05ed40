// Kernels that do nothing but move memory, or nothing but arithmetic, to find a device's limits.

#include "prelude/lanes.cl"

// A group owns a stretch of memory, and walks it with BURST loads in flight per work-item.
// Writing where it has just read spares a CPU from fetching the destination.
KERNEL GROUP_SIZE(GROUP, 1, 1) void negate_in_place(GLOBAL float* data, int bursts) {
    const int stride = GROUP * LANES;
    GLOBAL float* place =
        data + (index_t)group_id(0) * bursts * BURST * stride + local_id(0) * LANES;
    for (int burst = 0; burst < bursts; ++burst, place += BURST * stride) {
        floatv values[BURST];
        UNROLL
        for (int i = 0; i < BURST; ++i) {
            values[i] = load_lanes(place + i * stride);
        }
        UNROLL
        for (int i = 0; i < BURST; ++i) {
            store_lanes(-values[i], place + i * stride);
        }
    }
}

// CHAINS independent recurrences hide the latency of a multiply-add, and UNROLLED steps of them
// the cost of the loop. The factor is an argument, or the compiler would simplify them.
KERNEL GROUP_SIZE(GROUP, 1, 1) void multiply_add(GLOBAL const float* first, GLOBAL float* sums,
                                                 float factor, float addend, int rounds) {
    const index_t place = (index_t)global_id(0) * LANES;
    floatv chains[CHAINS];
    UNROLL
    for (int i = 0; i < CHAINS; ++i) {
        chains[i] = load_lanes(first + place) + (float)i;
    }
    for (int round = 0; round < rounds; ++round) {
        UNROLL
        for (int i = 0; i < UNROLLED * CHAINS; ++i) {
            chains[i % CHAINS] = chains[i % CHAINS] * factor + addend;
        }
    }
    UNROLL
    for (int i = 1; i < CHAINS; ++i) {
        chains[0] += chains[i];
    }
    store_lanes(chains[0], sums + place);
}
