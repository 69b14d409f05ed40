// Explicit vectors of LANES floats, for schedules that run on a CPU. With LANES of 1 they are plain
// scalars, so the same code also compiles for GPUs and CUDA. Loads and stores take a pointer to
// float or int, and need no alignment.

#if LANES == 1

typedef float floatv;
typedef int intv;
#define load_lanes(pointer) (*(pointer))
#define store_lanes(value, pointer) (*(pointer) = (value))
#define truncate_lanes(value) ((int)(value))
#define float_lanes(value) ((float)(value))
#define lane_indices() 0
#define any_lane(condition) (condition)
#define even_lanes(low, high) (low)
#define odd_lanes(low, high) (high)
#define zip_low_lanes(even, odd) (even)
#define zip_high_lanes(even, odd) (odd)
#define permute_lanes(table, indices) (table)

#else

#define JOIN_TOKENS(name, lanes) name##lanes
#define JOIN(name, lanes) JOIN_TOKENS(name, lanes)

typedef JOIN(float, LANES) floatv;
typedef JOIN(int, LANES) intv;
#define truncate_lanes(value) JOIN(convert_int, LANES)(value)
#define float_lanes(value) JOIN(convert_float, LANES)(value)

// PoCL's any() branches on every few lanes.
#if defined(__x86_64__) && __clang_major__ >= 15
#define any_lane(condition) (__builtin_reduce_or((condition) >> 31) != 0)
#else
#define any_lane(condition) any(condition)
#endif

// PoCL's vstore writes a vector in pieces, which stalls the next load of it.
#ifdef __clang__
#define DEFINE_ACCESS(space, scalar, vector)                                                       \
    DEVICE __attribute__((overloadable)) vector load_lanes(space const scalar* source) {           \
        return *(space const unaligned_##vector*)source;                                           \
    }                                                                                              \
    DEVICE __attribute__((overloadable)) void store_lanes(vector value, space scalar* target) {    \
        *(space unaligned_##vector*)target = value;                                                \
    }
typedef floatv __attribute__((aligned(4), may_alias)) unaligned_floatv;
typedef intv __attribute__((aligned(4), may_alias)) unaligned_intv;
DEFINE_ACCESS(__global, float, floatv)
DEFINE_ACCESS(__local, float, floatv)
DEFINE_ACCESS(__private, float, floatv)
DEFINE_ACCESS(__global, int, intv)
DEFINE_ACCESS(__private, int, intv)
#else
#define load_lanes(pointer) JOIN(vload, LANES)(0, pointer)
#define store_lanes(value, pointer) JOIN(vstore, LANES)(value, 0, pointer)
#endif

#if LANES == 4
#define EACH_LANE(f) f(0), f(1), f(2), f(3)
#elif LANES == 8
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#elif LANES == 16
#define EACH_LANE(f)                                                                               \
    f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), \
        f(15)
#else
#error "LANES must be 1, 4, 8 or 16"
#endif

#define lane_indices() ((intv)(EACH_LANE()))

// Lane i of the result is element place(i), a constant, of two vectors laid end to end. Clang keeps
// its own built-in as one instruction, whereas drivers implement shuffle2() lane by lane.
#ifdef __clang__
#define SHUFFLE_LANES(low, high, place) __builtin_shufflevector(low, high, EACH_LANE(place))
#else
#define SHUFFLE_LANES(low, high, place) shuffle2(low, high, (JOIN(uint, LANES))(EACH_LANE(place)))
#endif

#define EVEN_PLACE(lane) (2 * lane)
#define ODD_PLACE(lane) (2 * lane + 1)
#define ZIP_LOW_PLACE(lane) (lane / 2 + lane % 2 * LANES)
#define ZIP_HIGH_PLACE(lane) (ZIP_LOW_PLACE(lane) + LANES / 2)

// Of two vectors laid end to end, the even or odd elements; zipping undoes the pair.
DEVICE floatv even_lanes(floatv low, floatv high) { return SHUFFLE_LANES(low, high, EVEN_PLACE); }
DEVICE floatv odd_lanes(floatv low, floatv high) { return SHUFFLE_LANES(low, high, ODD_PLACE); }

DEVICE floatv zip_low_lanes(floatv even, floatv odd) {
    return SHUFFLE_LANES(even, odd, ZIP_LOW_PLACE);
}

DEVICE floatv zip_high_lanes(floatv even, floatv odd) {
    return SHUFFLE_LANES(even, odd, ZIP_HIGH_PLACE);
}

// Lane i of the result is table[indices[i]], for indices in [0, LANES). Spelled with subscripts,
// Clang makes it one instruction, whereas drivers implement shuffle() lane by lane.
DEVICE floatv permute_lanes(floatv table, intv indices) {
#ifdef __clang__
#define PICK(lane) table[indices[lane]]
    return (floatv)(EACH_LANE(PICK));
#undef PICK
#else
    return shuffle(table, JOIN(as_uint, LANES)(indices));
#endif
}

#endif

// These touch only the first `count` floats, which may be any number. Other lanes load as zero.
#if LANES == 16 && defined(__clang__) && defined(__AVX512F__)

DEVICE ushort first_bits(int count) { return (ushort)((1 << clamp(count, 0, LANES)) - 1); }

DEVICE floatv load_first_lanes(GLOBAL const float* source, int count) {
    return __builtin_ia32_loadups512_mask((const float*)(size_t)source, (floatv)0.0f,
                                          first_bits(count));
}

DEVICE void store_first_lanes(floatv value, GLOBAL float* destination, int count) {
    __builtin_ia32_storeups512_mask((float*)(size_t)destination, value, first_bits(count));
}

#else

DEVICE floatv load_first_lanes(GLOBAL const float* source, int count) {
    if (count >= LANES) {
        return load_lanes(source);
    }
    float part[LANES] = {0.0f};
    for (int lane = 0; lane < count; ++lane) {
        part[lane] = source[lane];
    }
    return load_lanes(part);
}

DEVICE void store_first_lanes(floatv value, GLOBAL float* destination, int count) {
    if (count >= LANES) {
        store_lanes(value, destination);
        return;
    }
    float part[LANES];
    store_lanes(value, part);
    for (int lane = 0; lane < count; ++lane) {
        destination[lane] = part[lane];
    }
}

#endif

#if LANES > 1
// Transposes a square of LANES vectors. Each round rotates the bits of an element's index by one.
DEVICE void transpose_lanes(floatv* rows) {
    UNROLL
    for (int round = 1; round < LANES; round *= 2) {
        floatv next[LANES];
        UNROLL
        for (int pair = 0; pair < LANES / 2; ++pair) {
            next[pair] = even_lanes(rows[2 * pair], rows[2 * pair + 1]);
            next[pair + LANES / 2] = odd_lanes(rows[2 * pair], rows[2 * pair + 1]);
        }
        UNROLL
        for (int row = 0; row < LANES; ++row) {
            rows[row] = next[row];
        }
    }
}
#endif
