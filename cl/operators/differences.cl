// Forward differences D along AXES axes, their transpose, and the two steps of total variation
// that fuse them with their neighbours. The differences of an array form a "field": AXES arrays
// of its size or, if COMPACT, one array of words that each hold AXES fixed-point numbers.

#include "core/stretches.cl"

typedef struct {
    index_t length;
    index_t stride;
    index_t rows_apart; // The stride in rows, or 0 for the axis that runs along the rows.
    float weight;
    int is_periodic;
} Axis;

// A vector of one row, and where that row lies on each axis.
typedef struct {
    index_t size; // Of the whole array.
    index_t index;
    index_t column;
    int count;
    index_t places[AXES];
} Position;

DEVICE Position row_position(GLOBAL const Axis* axes, index_t row, index_t size) {
    Position at;
    at.size = size;
    UNROLL
    for (int a = 0; a < AXES; ++a) {
        at.places[a] = axes[a].rows_apart == 0 ? 0 : row / axes[a].rows_apart % axes[a].length;
    }
    return at;
}

DEVICE void move_to(Position* at, index_t row, index_t column, index_t length) {
    at->index = row * length + column;
    at->column = column;
    at->count = lanes_in_row(column, length);
}

#if COMPACT

#define FIELD_BITS (AXES > 2 ? 30 / AXES : 15)
#define FIELD_ONE ((1 << (FIELD_BITS - 1)) - 1)

// A component is stored with FIELD_ONE added and then flipped by it, so that a word of zeros
// stands for a field of zeros.
DEVICE complexv load_field(GLOBAL const float* field, index_t size, int a, index_t index,
                           int count) {
    GLOBAL const int* source = (GLOBAL const int*)field + index;
    intv words;
    if (count == LANES) {
        words = load_lanes(source);
    } else {
        int part[LANES] = {0};
        for (int lane = 0; lane < count; ++lane) {
            part[lane] = source[lane];
        }
        words = load_lanes(part);
    }
    const intv code = ((words >> (a * FIELD_BITS)) & ((1 << FIELD_BITS) - 1)) ^ FIELD_ONE;
    return real_lanes(float_lanes(code - FIELD_ONE) * (1.0f / FIELD_ONE));
}

DEVICE void store_field(const complexv* components, GLOBAL float* field, const Position* at) {
    intv words = 0;
    UNROLL
    for (int a = 0; a < AXES; ++a) {
        const intv code = truncate_lanes(components[a].re * (float)FIELD_ONE + (FIELD_ONE + 0.5f));
        words |= (code ^ FIELD_ONE) << (a * FIELD_BITS);
    }
    GLOBAL int* destination = (GLOBAL int*)field + at->index;
    if (at->count == LANES) {
        store_lanes(words, destination);
        return;
    }
    int part[LANES];
    store_lanes(words, part);
    for (int lane = 0; lane < at->count; ++lane) {
        destination[lane] = part[lane];
    }
}

#else

DEVICE complexv load_field(GLOBAL const float* field, index_t size, int a, index_t index,
                           int count) {
    return load_elements(field, a * size + index, count);
}

DEVICE void store_field(const complexv* components, GLOBAL float* field, const Position* at) {
    UNROLL
    for (int a = 0; a < AXES; ++a) {
        store_elements(components[a], field, a * at->size + at->index, at->count);
    }
}

#endif

DEVICE complexv permuted(complexv a, intv lanes) {
    return make_complexv(permute_lanes(a.re, lanes & (LANES - 1)),
                         permute_lanes(a.im, lanes & (LANES - 1)));
}

// x[i + 1] - x[i]. The last element's successor is the first one, or else itself.
DEVICE complexv difference(GLOBAL const float* x, complexv here, Axis axis, int a,
                           const Position* at) {
    complexv next;
    if (axis.rows_apart == 0 && at->column + LANES >= axis.length) {
        const intv lane = lane_indices();
        complexv beyond = here;
        if (axis.is_periodic) {
            beyond = permuted(load_elements(x, at->index - at->column, 1), 0 * lane);
        }
        next = choose_lanes(lane == at->count - 1, beyond, permuted(here, lane + 1));
    } else {
        const index_t place = at->places[a];
        const index_t beyond = axis.is_periodic ? at->index - place * axis.stride : at->index;
        next =
            load_elements(x, place + 1 < axis.length ? at->index + axis.stride : beyond, at->count);
    }
    return scaled_lanes(axis.weight, subtract_lanes(next, here));
}

// p[i - 1] - p[i], where the last element of an axis that is not periodic counts as zero.
DEVICE complexv transposed_difference(GLOBAL const float* field, Axis axis, int a,
                                      const Position* at) {
    const complexv zero = real_lanes(0.0f);
    const intv lane = lane_indices();
    const int along_row = axis.rows_apart == 0;
    const index_t place = along_row ? at->column : at->places[a];

    complexv here = load_field(field, at->size, a, at->index, at->count);
    complexv previous = zero;
    if (place > 0 || axis.is_periodic) {
        const index_t index =
            place > 0 ? at->index - axis.stride : at->index + (axis.length - 1) * axis.stride;
        previous = load_field(field, at->size, a, index, along_row && place == 0 ? 1 : at->count);
    }
    if (along_row && place == 0) {
        previous = choose_lanes(lane == 0, previous, permuted(here, lane - 1));
    }
    if (!axis.is_periodic && place + (along_row ? LANES : 1) >= axis.length) {
        here = choose_lanes(lane >= (along_row ? at->count - 1 : 0), zero, here);
    }
    return scaled_lanes(axis.weight, subtract_lanes(previous, here));
}

// field = D x or, for an ascent, field + step D x brought back into the unit ball.
KERNEL GROUP_SIZE(GROUP, 1, 1) void differences(GLOBAL const float* x, GLOBAL float* field,
                                                index_t rows, index_t length,
                                                GLOBAL const Axis* axes, int ascends, float step) {
    const Stretch stretch = own_stretch(rows, length);
    Position at = row_position(axes, stretch.row, rows * length);
    ALONG_STRETCH(column, stretch) {
        move_to(&at, stretch.row, column, length);
        const complexv here = load_elements(x, at.index, at.count);
        complexv components[AXES];
        UNROLL
        for (int a = 0; a < AXES; ++a) {
            components[a] = difference(x, here, axes[a], a, &at);
        }
        if (ascends) {
            floatv squared_length = 0.0f;
            UNROLL
            for (int a = 0; a < AXES; ++a) {
                components[a] = add_scaled_lanes(load_field(field, at.size, a, at.index, at.count),
                                                 step, components[a]);
                squared_length += squared_elements(components[a]);
            }
            // Only a penalty too weak to matter overflows, and its field may as well be zero.
            const floatv factor = into_unit_ball(squared_length);
            UNROLL
            for (int a = 0; a < AXES; ++a) {
                components[a] = choose_lanes(squared_length < 1e38f,
                                             scaled_lanes(factor, components[a]), real_lanes(0.0f));
            }
        }
        store_field(components, field, &at);
    }
}

// result = start + step D^T field, without `start` or without negative values on request.
KERNEL GROUP_SIZE(GROUP, 1, 1) void transposed_differences(GLOBAL const float* field,
                                                           GLOBAL float* result, index_t rows,
                                                           index_t length, GLOBAL const Axis* axes,
                                                           int has_start, GLOBAL const float* start,
                                                           float step, int non_negative) {
    const Stretch stretch = own_stretch(rows, length);
    Position at = row_position(axes, stretch.row, rows * length);
    ALONG_STRETCH(column, stretch) {
        move_to(&at, stretch.row, column, length);
        complexv sum = real_lanes(0.0f);
        UNROLL
        for (int a = 0; a < AXES; ++a) {
            sum = add_lanes(sum, transposed_difference(field, axes[a], a, &at));
        }
        sum = scaled_lanes(step, sum);
        if (has_start) {
            sum = add_lanes(sum, load_elements(start, at.index, at.count));
        }
        if (non_negative) {
            sum = non_negative_part(sum);
        }
        store_elements(sum, result, at.index, at.count);
    }
}
