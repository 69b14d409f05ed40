// load_first_lanes and store_first_lanes in one instruction, where the processor has masks. They
// suit loops in which part-filled vectors are common.

#include "prelude/lanes.cl"

#if LANES == 16 && defined(__clang__) && defined(__AVX512F__)

DEVICE ushort first_bits(int count) { return (ushort)((1 << clamp(count, 0, LANES)) - 1); }

DEVICE floatv load_masked(GLOBAL const float* source, int count) {
    return __builtin_ia32_loadups512_mask((const float*)(size_t)source, (floatv)0.0f,
                                          first_bits(count));
}

DEVICE void store_masked(floatv value, GLOBAL float* destination, int count) {
    __builtin_ia32_storeups512_mask((float*)(size_t)destination, value, first_bits(count));
}

#else

#define load_masked load_first_lanes
#define store_masked store_first_lanes

#endif
