// A wavelet pass for a GPU. A group of TILE_X x TILE_Y work-items, each with STACK cells along y,
// marches through its tile along z. Each plane is staged in local memory and filtered there along x
// and y; the last TAPS planes stay in registers for the filter along z. So three axes cost one read
// and one write of global memory, and the halo comes from the cache.
//
// Defines: those of pass.cl, TILE_X, TILE_Y and STACK.

#include "wavelet/pass.cl"

#define COLUMNS ((TILE_X + HALO_X) * PHASES_X)
#define ROWS ((TILE_Y * STACK + HALO_Y) * PHASES_Y)
#define OUTPUT_COLUMNS (TILE_X * PHASES_X)
#define COLUMN_TURNS ((COLUMNS + TILE_X - 1) / TILE_X)
#define ROW_TURNS ((ROWS + TILE_Y - 1) / TILE_Y)
#define CORNERS (PHASES_Y * PHASES_X)
#define OUTPUTS (STACK * CORNERS) // Of a work-item in one plane, by cell, then phase of y and of x.

DEVICE sample shrink(sample value, float inverse_threshold) {
    const sample ratio = value * inverse_threshold;
#if COMPONENTS == 1
    return value * SHRINK_FACTOR(ratio * ratio);
#else
    return value * SHRINK_FACTOR(ratio.x * ratio.x + ratio.y * ratio.y);
#endif
}

// Rows of `staged` hold one phase after the other, so that the filter along x meets no bank
// conflict.
DEVICE int staged_column(int place) {
    return place % PHASES_X * (TILE_X + HALO_X) + place / PHASES_X;
}

// A work-item's part of one plane.
typedef sample Share[ROW_TURNS][COLUMN_TURNS];

// `ys` and `xs` are the indices of this work-item's rows and columns, the same in every plane.
DEVICE void load_plane(Arrays arrays, const Pass* pass, int first_cell, int plane, const int* ys,
                       const int* xs, Share share) {
    const int z = FILTER_Z ? input_index(&pass->z, PHASES_Z, first_cell, plane) : 0;
    // Both sides of a group are even where it matters, so the phases hold for every turn.
    const int phase_y = local_id(1) % PHASES_Y;
    const int phase_x = local_id(0) % PHASES_X;
    UNROLL
    for (int i = 0; i < ROW_TURNS; ++i) {
        GLOBAL const sample* row =
            SYNTHESIS ? band_row(arrays, pass, z, ys[i], plane % PHASES_Z, phase_y, phase_x)
                      : signal_row(arrays, pass, z, ys[i]);
        UNROLL
        for (int j = 0; j < COLUMN_TURNS; ++j) {
            share[i][j] = (z | ys[i] | xs[j]) >= 0 ? row[xs[j]] : ZERO_SAMPLE;
        }
    }
}

DEVICE void stage_plane(Share share, LOCAL_POINTER sample* staged) {
    UNROLL
    for (int i = 0; i < ROW_TURNS; ++i) {
        UNROLL
        for (int j = 0; j < COLUMN_TURNS; ++j) {
            const int row = i * TILE_Y + local_id(1);
            const int place = j * TILE_X + local_id(0);
            if (row < ROWS && place < COLUMNS) {
                staged[row * COLUMNS + staged_column(place)] = share[i][j];
            }
        }
    }
}

// Rows of `filtered` are in the order of global memory, so that the final stores coalesce.
DEVICE void filter_along_x(const Pass* pass, LOCAL_POINTER const sample* staged,
                           LOCAL_POINTER sample* filtered) {
    const int cell = local_id(0);
    for (int row = local_id(1); row < ROWS; row += TILE_Y) {
        sample sums[2] = {ZERO_SAMPLE, ZERO_SAMPLE};
        UNROLL
        for (int tap = 0; tap < TAPS_X; ++tap) {
            const sample value = staged[row * COLUMNS + cell + staged_column(tap)];
            sums[0] = sums[0] + value * weight_of(pass, PHASES_X, 0, tap);
            sums[1] = sums[1] + value * weight_of(pass, PHASES_X, 1, tap);
        }
        UNROLL
        for (int phase = 0; phase < PHASES_X; ++phase) {
            const int column = SYNTHESIS ? cell * PHASES_X + phase : phase * TILE_X + cell;
            filtered[row * OUTPUT_COLUMNS + column] = sums[phase];
        }
    }
}

// The stacked cells of a work-item share most of these loads.
DEVICE sample filter_along_y(const Pass* pass, LOCAL_POINTER const sample* filtered, int output) {
    const int row = (local_id(1) * STACK + output / CORNERS) * PHASES_Y;
    const int column = output % PHASES_X * TILE_X + local_id(0);
    sample sum = ZERO_SAMPLE;
    UNROLL
    for (int tap = 0; tap < TAPS_Y; ++tap) {
        sum = sum + filtered[(row + tap) * OUTPUT_COLUMNS + column] *
                        weight_of(pass, PHASES_Y, output % CORNERS / PHASES_X, tap);
    }
    return sum;
}

DEVICE void store_output(Arrays arrays, const Pass* pass, int4 tile, int cell_z, int phase_z,
                         int output, sample value) {
    const int cell_y = tile.y + local_id(1) * STACK + output / CORNERS;
    const int phase_y = output % CORNERS / PHASES_X;
    const int part = output % PHASES_X;
    const int z = FILTER_Z ? output_position(&pass->z, PHASES_Z, cell_z, phase_z) : 0;
    const int y = output_position(&pass->y, PHASES_Y, cell_y, phase_y);
    const int x = output_position(&pass->x, PHASES_X, tile.x, 0) + local_id(0) +
                  (SYNTHESIS ? part * TILE_X : 0);
    if (!is_output(&pass->z, z) || !is_output(&pass->y, y) || !is_output(&pass->x, x)) {
        return;
    }
    if (SYNTHESIS) {
        signal_row(arrays, pass, z, y)[x] = value;
    } else {
        const bool shrinks = is_thresholded(pass, phase_z * CORNERS + output % CORNERS);
        band_row(arrays, pass, z, y, phase_z, phase_y, part)[x] =
            shrinks ? shrink(value, pass->inverse_threshold) : value;
    }
}

DEVICE void filter_along_z(Arrays arrays, const Pass* pass, int4 tile, int cell_z,
                           sample recent[OUTPUTS][TAPS_Z]) {
    UNROLL
    for (int output = 0; output < OUTPUTS; ++output) {
        UNROLL
        for (int phase = 0; phase < PHASES_Z; ++phase) {
            sample sum = ZERO_SAMPLE;
            UNROLL
            for (int tap = 0; tap < TAPS_Z; ++tap) {
                sum = sum + recent[output][tap] * weight_of(pass, PHASES_Z, phase, tap);
            }
            store_output(arrays, pass, tile, cell_z, phase, output, sum);
        }
    }
}

// The indices of the inputs that a work-item stages along one axis: every `spacing`-th of `count`.
DEVICE void find_inputs(const Axis* axis, int phases, int first_cell, int place, int spacing,
                        int count, int* indices) {
    UNROLL
    for (int turn = 0; turn * spacing < count; ++turn) {
        const int own = turn * spacing + place;
        indices[turn] = own < count ? input_index(axis, phases, first_cell, own) : -1;
    }
}

DEVICE void run_tile(Arrays arrays, const Pass* pass, LOCAL_POINTER sample* staged) {
    LOCAL_POINTER sample* filtered = staged + ROWS * COLUMNS;
    const int4 tile = tile_corner(pass, TILE_X);
    int xs[COLUMN_TURNS];
    int ys[ROW_TURNS];
    find_inputs(&pass->x, PHASES_X, tile.x, local_id(0), TILE_X, COLUMNS, xs);
    find_inputs(&pass->y, PHASES_Y, tile.y, local_id(1), TILE_Y, ROWS, ys);

    sample recent[OUTPUTS][TAPS_Z] = {{ZERO_SAMPLE}};
    const int depth = FILTER_Z ? min(pass->tile_depth, pass->z.cells - tile.z) : 1;
    const int planes = (depth + HALO_Z) * PHASES_Z;
    Share share;
    load_plane(arrays, pass, tile.z, 0, ys, xs, share);
    for (int plane = 0; plane < planes; ++plane) {
        stage_plane(share, staged);
        local_barrier();
        // The next plane is on its way from memory while this one is filtered.
        if (plane + 1 < planes) {
            load_plane(arrays, pass, tile.z, plane + 1, ys, xs, share);
        }
        filter_along_x(pass, staged, filtered);
        local_barrier();
        UNROLL
        for (int output = 0; output < OUTPUTS; ++output) {
            UNROLL
            for (int tap = 1; tap < TAPS_Z; ++tap) {
                recent[output][tap - 1] = recent[output][tap];
            }
            recent[output][TAPS_Z - 1] = filter_along_y(pass, filtered, output);
        }
        if (plane >= TAPS_Z - 1 && plane % PHASES_Z == PHASES_Z - 1) {
            filter_along_z(arrays, pass, tile, tile.z + plane / PHASES_Z - HALO_Z, recent);
        }
    }
}

KERNEL GROUP_SIZE(TILE_X, TILE_Y, 1) void wavelet_tiles(GLOBAL sample* signal,
                                                        GLOBAL sample* approximation,
                                                        GLOBAL sample* details,
                                                        GLOBAL const index_t* starts, Pass pass) {
    LOCAL sample planes[ROWS * (COLUMNS + OUTPUT_COLUMNS)];
    run_tile(arrays_of_batch(starts, signal, approximation, details), &pass, planes);
}
