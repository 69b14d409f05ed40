// Bilinear samples at scattered places, on a CPU. An array of quads holds, for each element of a
// plain array, the four corners of the cell that begins there. A sample is then one aligned load
// of four floats, and its transpose one addition, where a plain array needs four of each.

#include "prelude/lanes.cl"

// From four vectors with one corner each, to the quads of the lanes laid end to end.
DEVICE void zip_corners(const floatv* corners, floatv* quads) {
    const floatv low[2] = {zip_low_lanes(corners[0], corners[2]),
                           zip_low_lanes(corners[1], corners[3])};
    const floatv high[2] = {zip_high_lanes(corners[0], corners[2]),
                            zip_high_lanes(corners[1], corners[3])};
    quads[0] = zip_low_lanes(low[0], low[1]);
    quads[1] = zip_high_lanes(low[0], low[1]);
    quads[2] = zip_low_lanes(high[0], high[1]);
    quads[3] = zip_high_lanes(high[0], high[1]);
}

DEVICE void unzip_corners(const floatv* quads, floatv* corners) {
    const floatv even[2] = {even_lanes(quads[0], quads[1]), even_lanes(quads[2], quads[3])};
    const floatv odd[2] = {odd_lanes(quads[0], quads[1]), odd_lanes(quads[2], quads[3])};
    corners[0] = even_lanes(even[0], even[1]);
    corners[1] = even_lanes(odd[0], odd[1]);
    corners[2] = odd_lanes(even[0], even[1]);
    corners[3] = odd_lanes(odd[0], odd[1]);
}

// One loop fills lists of these and the next uses them, because a processor takes single lanes from
// memory much faster than from a register.
typedef union {
    floatv vectors[4];
    float4 quads[LANES];
} Quads;

typedef union {
    intv vector;
    int lanes[LANES];
} Indices;

// Splits places that are not negative. The quads of a cell's neighbours lie `strides` floats on.
DEVICE intv cells_at(floatv* u, floatv* v, int2 strides) {
    const intv whole_u = truncate_lanes(*u);
    const intv whole_v = truncate_lanes(*v);
    *u -= float_lanes(whole_u);
    *v -= float_lanes(whole_v);
    return whole_u * strides.x + whole_v * strides.y;
}

DEVICE floatv sample_quads(const float* quads, const Indices* cells, floatv u, floatv v) {
    floatv picked[4];
#define QUAD(i) (*(const float4*)(quads + cells->lanes[part * (LANES / 4) + (i)]))
    UNROLL
    for (int part = 0; part < 4; ++part) {
#if LANES == 16
        picked[part] = (floatv)(QUAD(0), QUAD(1), QUAD(2), QUAD(3));
#elif LANES == 8
        picked[part] = (floatv)(QUAD(0), QUAD(1));
#else
        picked[part] = QUAD(0);
#endif
    }
#undef QUAD
    floatv corners[4];
    unzip_corners(picked, corners);
    const floatv low = corners[0] + u * (corners[1] - corners[0]);
    const floatv high = corners[2] + u * (corners[3] - corners[2]);
    return low + v * (high - low);
}

// What the transpose of sample_quads adds to each lane's quad.
DEVICE void share_out(floatv value, floatv u, floatv v, Quads* shares) {
    const floatv high = value * v;
    const floatv low = value - high;
    const floatv corners[4] = {low * (1.0f - u), low * u, high * (1.0f - u), high * u};
    zip_corners(corners, shares->vectors);
}

// A macro, since the quads may lie in any address space.
#define ADD_SHARES(space, target, cells, shares)                                                   \
    UNROLL                                                                                         \
    for (int lane = 0; lane < LANES; ++lane) {                                                     \
        *(space float4*)((target) + (cells).lanes[lane]) += (shares).quads[lane];                  \
    }
