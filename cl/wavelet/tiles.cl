// A wavelet pass for a GPU. A work-group takes a tile of TILE_X x TILE_Y cells, one for each
// work-item, and marches through it along z. Each plane is staged in local memory and filtered
// there along x and y; the last TAPS planes stay in registers for the filter along z. So three axes
// cost one read and one write of global memory, and the halo comes from the cache.
//
// Defines: those of pass.cl, TILE_X and TILE_Y.

#include "wavelet/pass.cl"

#define COLUMNS ((TILE_X + HALO_X) * PHASES_X)
#define ROWS ((TILE_Y + HALO_Y) * PHASES_Y)
#define OUTPUT_COLUMNS (TILE_X * PHASES_X)
#define COLUMN_ROUNDS ((COLUMNS + TILE_X - 1) / TILE_X)
#define ROW_ROUNDS ((ROWS + TILE_Y - 1) / TILE_Y)
#define CORNERS (PHASES_Y * PHASES_X) // A work-item's outputs in one plane.

DEVICE sample shrink(sample value, float inverse_threshold) {
    const sample ratio = value * inverse_threshold;
#if COMPONENTS == 1
    return value * SHRINK_FACTOR(ratio * ratio);
#else
    return value * SHRINK_FACTOR(ratio.x * ratio.x + ratio.y * ratio.y);
#endif
}

// The index of the input that is number `place` from the start of cell `first` on, or -1.
DEVICE int input_index(const Axis* axis, int phases, int first, int place) {
    return extend(axis, input_position(axis, phases, first + place / phases, place % phases));
}

// Rows of `staged` hold one phase after the other, so that the filter along x meets no bank
// conflict.
DEVICE int staged_column(int place) {
    return place % PHASES_X * (TILE_X + HALO_X) + place / PHASES_X;
}

// `ys` and `xs` are the indices of this work-item's rows and columns, the same in every plane.
DEVICE void stage_plane(Arrays arrays, const Pass* pass, int z, int phase_z, const int* ys,
                        const int* xs, LOCAL_POINTER sample* staged) {
    // Both sides of a tile are even where it matters, so the phases hold for every round.
    const int phase_y = local_id(1) % PHASES_Y;
    const int phase_x = local_id(0) % PHASES_X;
    // All loads are issued before the first store, so that their latencies overlap.
    sample values[ROW_ROUNDS][COLUMN_ROUNDS];
    UNROLL
    for (int i = 0; i < ROW_ROUNDS; ++i) {
        GLOBAL const sample* row = SYNTHESIS
                                       ? band_row(arrays, pass, z, ys[i], phase_z, phase_y, phase_x)
                                       : signal_row(arrays, pass, z, ys[i]);
        UNROLL
        for (int j = 0; j < COLUMN_ROUNDS; ++j) {
            values[i][j] = (z | ys[i] | xs[j]) >= 0 ? row[xs[j]] : ZERO_SAMPLE;
        }
    }
    UNROLL
    for (int i = 0; i < ROW_ROUNDS; ++i) {
        UNROLL
        for (int j = 0; j < COLUMN_ROUNDS; ++j) {
            const int row = i * TILE_Y + local_id(1);
            const int place = j * TILE_X + local_id(0);
            if (row < ROWS && place < COLUMNS) {
                staged[row * COLUMNS + staged_column(place)] = values[i][j];
            }
        }
    }
}

// Rows of `filtered` are in the order of global memory, so that the final stores coalesce.
DEVICE void filter_along_x(const Pass* pass, LOCAL_POINTER const sample* staged,
                           LOCAL_POINTER sample* filtered) {
    const int cell = local_id(0);
    for (int row = local_id(1); row < ROWS; row += TILE_Y) {
        UNROLL
        for (int phase = 0; phase < PHASES_X; ++phase) {
            sample sum = ZERO_SAMPLE;
            UNROLL
            for (int tap = 0; tap < TAPS_X; ++tap) {
                sum = sum + staged[row * COLUMNS + cell + staged_column(tap)] *
                                weight_of(pass, PHASES_X, phase, tap);
            }
            const int column = SYNTHESIS ? cell * PHASES_X + phase : phase * TILE_X + cell;
            filtered[row * OUTPUT_COLUMNS + column] = sum;
        }
    }
}

DEVICE sample filter_along_y(const Pass* pass, LOCAL_POINTER const sample* filtered, int corner) {
    const int first = local_id(1) * PHASES_Y * OUTPUT_COLUMNS + corner % PHASES_X * TILE_X;
    sample sum = ZERO_SAMPLE;
    UNROLL
    for (int tap = 0; tap < TAPS_Y; ++tap) {
        sum = sum + filtered[first + tap * OUTPUT_COLUMNS + local_id(0)] *
                        weight_of(pass, PHASES_Y, corner / PHASES_X, tap);
    }
    return sum;
}

DEVICE void store_output(Arrays arrays, const Pass* pass, int4 tile, int cell_z, int phase_z,
                         int corner, sample value) {
    const int phase_y = corner / PHASES_X;
    const int part = corner % PHASES_X;
    const int z = output_position(&pass->z, PHASES_Z, cell_z, phase_z);
    const int y = output_position(&pass->y, PHASES_Y, tile.y + local_id(1), phase_y);
    const int x = output_position(&pass->x, PHASES_X, tile.x, 0) + local_id(0) +
                  (SYNTHESIS ? part * TILE_X : 0);
    if (!is_output(&pass->z, z) || !is_output(&pass->y, y) || !is_output(&pass->x, x)) {
        return;
    }
    if (SYNTHESIS) {
        signal_row(arrays, pass, z, y)[x] = value;
    } else {
        const bool shrinks = is_thresholded(pass, phase_z * CORNERS + corner);
        band_row(arrays, pass, z, y, phase_z, phase_y, part)[x] =
            shrinks ? shrink(value, pass->inverse_threshold) : value;
    }
}

DEVICE void filter_along_z(Arrays arrays, const Pass* pass, int4 tile, int cell_z,
                           sample recent[CORNERS][TAPS_Z]) {
    UNROLL
    for (int corner = 0; corner < CORNERS; ++corner) {
        UNROLL
        for (int phase = 0; phase < PHASES_Z; ++phase) {
            sample sum = ZERO_SAMPLE;
            UNROLL
            for (int tap = 0; tap < TAPS_Z; ++tap) {
                sum = sum + recent[corner][tap] * weight_of(pass, PHASES_Z, phase, tap);
            }
            store_output(arrays, pass, tile, cell_z, phase, corner, sum);
        }
    }
}

// The indices of the inputs that a work-item stages along one axis: every `spacing`-th of `count`.
DEVICE void find_inputs(const Axis* axis, int phases, int first_cell, int place, int spacing,
                        int count, int* indices) {
    UNROLL
    for (int round = 0; round * spacing < count; ++round) {
        const int own = round * spacing + place;
        indices[round] = own < count ? input_index(axis, phases, first_cell, own) : -1;
    }
}

DEVICE void run_tile(Arrays arrays, const Pass* pass, LOCAL_POINTER sample* staged) {
    LOCAL_POINTER sample* filtered = staged + ROWS * COLUMNS;
    const int4 tile = tile_corner(pass, TILE_X, TILE_Y);
    int xs[COLUMN_ROUNDS];
    int ys[ROW_ROUNDS];
    find_inputs(&pass->x, PHASES_X, tile.x, local_id(0), TILE_X, COLUMNS, xs);
    find_inputs(&pass->y, PHASES_Y, tile.y, local_id(1), TILE_Y, ROWS, ys);

    sample recent[CORNERS][TAPS_Z] = {{ZERO_SAMPLE}};
    const int depth = FILTER_Z ? min(pass->tile_depth, pass->z.cells - tile.z) : 1;
    for (int plane = 0; plane < (depth + HALO_Z) * PHASES_Z; ++plane) {
        const int z = FILTER_Z ? input_index(&pass->z, PHASES_Z, tile.z, plane) : 0;
        stage_plane(arrays, pass, z, plane % PHASES_Z, ys, xs, staged);
        local_barrier();
        filter_along_x(pass, staged, filtered);
        local_barrier();
        UNROLL
        for (int corner = 0; corner < CORNERS; ++corner) {
            UNROLL
            for (int tap = 1; tap < TAPS_Z; ++tap) {
                recent[corner][tap - 1] = recent[corner][tap];
            }
            recent[corner][TAPS_Z - 1] = filter_along_y(pass, filtered, corner);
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
