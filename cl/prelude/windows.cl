// A window is two or four vectors laid end to end. Picking from it in registers is many times
// faster than a gather. LANES is more than one.

#include "prelude/lanes.cl"

// Indices count modulo 2 LANES.
DEVICE floatv permute_two(floatv low, floatv high, intv indices) {
#if LANES == 16 && defined(__clang__) && defined(__AVX512F__)
    return __builtin_ia32_vpermi2varps512(low, indices, high);
#elif LANES == 8 && defined(__clang__) && defined(__AVX2__)
    return (indices & LANES) == 0 ? __builtin_ia32_permvarsf256(low, indices)
                                  : __builtin_ia32_permvarsf256(high, indices);
#else
    const intv lane = indices & (LANES - 1);
    return (indices & LANES) == 0 ? permute_lanes(low, lane) : permute_lanes(high, lane);
#endif
}

// Lane i of the result is element indices[i] of the window. `vectors` is a literal at every call.
DEVICE floatv pick_lanes(const floatv* window, const int vectors, intv indices) {
    const floatv low = permute_two(window[0], window[1], indices);
    if (vectors == 2) {
        return low;
    }
    return indices < 2 * LANES ? low : permute_two(window[2], window[3], indices);
}
