// One slice's row of one view, padded for the ramp filter.

#include "prelude/lanes.cl"

// A slice lies between two detector rows. `left` and `right` come from fit_edge.
typedef struct {
    GLOBAL const float* lower;
    GLOBAL const float* upper;
    float lower_weight;
    float upper_weight;
    float2 left;
    float2 right;
} Row;

DEVICE float value_at(Row row, int column) {
    return row.lower_weight * row.lower[column] + row.upper_weight * row.upper[column];
}

// An object wider than the detector is continued as a cylinder would fall off: its squared chord
// falls in a line, through the values at the edge and `inset` columns inside. Gives the edge value,
// and the fall of the relative square per column, which reaches zero within half a detector.
DEVICE float2 fit_edge(Row row, int edge, int inset, int columns) {
    const float value = value_at(row, edge);
    const float ratio = value == 0.0f ? 1.0f : value_at(row, edge + inset) / value;
    const float fall = (ratio * ratio - 1.0f) / fmax(fabs((float)inset), 1.0f);
    return make_float2(value, fmin(fmax(fall, 2.0f / (float)columns), 1.0f));
}

// `frame` starts at the detector's `first_row`. `tap` holds the slice's two rows and their weights.
DEVICE Row find_row(GLOBAL const float* frame, int first_row, int columns, float4 tap) {
    const int inset = min(columns / 32 + 1, columns - 1);
    Row row;
    row.lower = frame + (index_t)((int)tap.x - first_row) * columns;
    row.upper = frame + (index_t)((int)tap.y - first_row) * columns;
    row.lower_weight = tap.z;
    row.upper_weight = tap.w;
    row.left = row.right = make_float2(0.0f, 0.0f);
    row.left = fit_edge(row, 0, inset, columns);
    row.right = fit_edge(row, columns - 1, -inset, columns);
    return row;
}

// Whether the continuation is not yet zero, so many columns from its edge.
DEVICE bool edge_reaches(float2 edge, int distance) {
    return edge.x != 0.0f && edge.y * (float)distance < 1.0f;
}

DEVICE floatv continue_edge(float2 edge, floatv distance) {
    const floatv square = 1.0f - edge.y * distance;
    return edge.x * sqrt(square > 0.0f ? square : 0.0f * distance);
}

// The detector's columns come first. The padding continues the right edge, and wraps round to the
// left one.
DEVICE floatv padded_row(Row row, int first, int columns, int length) {
    floatv measured = 0.0f;
    if (first < columns) {
        measured = row.lower_weight * load_first_lanes(row.lower + first, columns - first) +
                   row.upper_weight * load_first_lanes(row.upper + first, columns - first);
    }
    if (first + LANES <= columns) {
        return measured;
    }
    const floatv column = float_lanes(first + lane_indices());
    floatv padding = 0.0f;
    if (edge_reaches(row.right, first - (columns - 1))) {
        padding += continue_edge(row.right, column - (float)(columns - 1));
    }
    if (edge_reaches(row.left, length - (first + LANES - 1))) {
        padding += continue_edge(row.left, (float)length - column);
    }
    return column < (float)columns ? measured : padding;
}
