// From counts to line integrals, and the repair of dead pixels. Blocks are (view, row, column), and
// `damage` has one entry for each line, which is one row of one view.

#include "ct/rows.cl"

DEVICE int is_usable(float value) { return fabs(value) <= FLT_MAX; }

// A pixel with no signal above the dark level, in the view or in a flat, becomes NaN or infinite.
// Only a beam that `drifts` has end frames and `places`.
KERNEL GROUP_SIZE(GROUP, 1,
                  1) void take_logarithm(GLOBAL float* block, int rows, int columns,
                                         GLOBAL const float* flat, GLOBAL const float* dark,
                                         int drifts, GLOBAL const float* end_flat,
                                         GLOBAL const float* end_dark, GLOBAL const float* places) {
    const index_t frame_offset = (index_t)(group_id(0) % rows) * columns;
    const float place = drifts ? places[group_id(0) / rows] : 0.0f;
    block += (index_t)group_id(0) * columns;
    FOR_EACH_COLUMN(first, columns) {
        const int left = columns - first;
        floatv floor_level = load_first_lanes(dark + frame_offset + first, left);
        floatv open = load_first_lanes(flat + frame_offset + first, left) - floor_level;
        if (drifts) {
            const floatv end_floor = load_first_lanes(end_dark + frame_offset + first, left);
            const floatv end_open =
                load_first_lanes(end_flat + frame_offset + first, left) - end_floor;
            const floatv none = 0.0f;
            floor_level += place * (end_floor - floor_level);
            open = open > 0.0f && end_open > 0.0f ? open + place * (end_open - open) : none;
        }
        const floatv signal = load_first_lanes(block + first, left) - floor_level;
        store_first_lanes(log(fmax(open, 0.0f) / signal), block + first, left);
    }
}

// Sets `damage`, which starts as zero, to one for the lines that need repair.
KERNEL GROUP_SIZE(GROUP, 1, 1) void find_damage(GLOBAL const float* block, int columns,
                                                GLOBAL int* damage) {
    block += (index_t)group_id(0) * columns;
    // By comparison, because Mesa takes any product with zero for zero.
    intv usable = -1;
    FOR_EACH_COLUMN(first, columns) {
        usable &= fabs(load_first_lanes(block + first, columns - first)) <= FLT_MAX;
    }
    if (any_lane(usable == 0)) {
        damage[group_id(0)] = 1;
    }
}

// Bridges each run of dead pixels with a straight line, and counts them. One work-item walks a
// whole line, so a run of any length costs only its length.
KERNEL void repair_lines(GLOBAL float* block, int lines, int columns, GLOBAL int* damage) {
    const int line = global_id(0);
    if (line >= lines || damage[line] == 0) {
        return;
    }
    GLOBAL float* pixels = block + (index_t)line * columns;
    int dead = 0;
    int last_good = -1;
    for (int column = 0; column <= columns; ++column) {
        if (column < columns && !is_usable(pixels[column])) {
            ++dead;
            continue;
        }
        if (column - last_good > 1 && dead < columns) {
            const float before = pixels[last_good >= 0 ? last_good : column];
            const float after = column < columns ? pixels[column] : before;
            for (int i = last_good + 1; i < column; ++i) {
                pixels[i] = before +
                            (after - before) * (float)(i - last_good) / (float)(column - last_good);
            }
        }
        last_good = column;
    }
    damage[line] = dead;
}

// A line with no live pixel takes the mean of the live rows next to it, or else zero.
KERNEL void replace_dead_lines(GLOBAL float* block, int lines, int rows, int columns,
                               GLOBAL const int* damage) {
    const int line = global_id(0);
    if (line >= lines || damage[line] < columns) {
        return;
    }
    const int has_below = line % rows > 0 && damage[line - 1] < columns;
    const int has_above = line % rows < rows - 1 && damage[line + 1] < columns;
    GLOBAL float* pixels = block + (index_t)line * columns;
    for (int column = 0; column < columns; ++column) {
        const float below = has_below ? pixels[column - columns] : 0.0f;
        const float above = has_above ? pixels[column + columns] : 0.0f;
        pixels[column] = (below + above) * (has_below && has_above ? 0.5f : 1.0f);
    }
}
