// A wavelet pass for a CPU. One work-item takes a tile of long rows. For each row of cells it
// filters along z and y straight from memory, with lanes along x, and then along x within the
// first-level cache, so every sample crosses the memory bus once in each direction.
//
// Defines: those of pass.cl, LANES, and TILE_X and TILE_Y in cells.

#include "prelude/lanes.cl"
#include "wavelet/pass.cl"

#define STEP (LANES / COMPONENTS)          // The samples in a vector.
#define SPACING (SYNTHESIS ? 1 : PHASES_X) // Of the cells in an input row.
#define ROWS (PHASES_Z * PHASES_Y)
#define PITCH ((TILE_X + HALO_X + 2 * STEP - 1) / STEP * LANES)
#define ALIGNED __attribute__((aligned(4 * LANES)))

// The input rows that one row of cells reads. Rows of zeros are real rows with no weight.
typedef struct {
    GLOBAL const float* rows[PHASES_X][TAPS_Z][TAPS_Y];
    float z_weights[PHASES_Z * TAPS_Z];
    float y_weights[PHASES_Y * TAPS_Y];
} Window;

// The rows of a window after filtering along z and y, with the phases of x apart.
typedef float Mixed[ROWS][PHASES_X][PITCH];

// Swaps the middle two of every four lanes of complex data, so that even_lanes and its kin move
// whole samples.
DEVICE floatv regroup(floatv value) {
    const intv lane = lane_indices();
    const intv swapped = (lane & ~3) | (lane & 1) << 1 | (lane & 2) >> 1;
    return COMPONENTS == 1 ? value : permute_lanes(value, swapped);
}

DEVICE floatv shrink(floatv value, float inverse_threshold) {
    const floatv ratio = value * inverse_threshold;
    floatv squared = ratio * ratio;
    if (COMPONENTS == 2) {
        squared += permute_lanes(squared, lane_indices() ^ 1);
    }
    return value * SHRINK_FACTOR(squared);
}

// Fills one axis of a window. `weights` has `phases` rows of `taps`.
DEVICE void find_taps(const Pass* pass, const Axis* axis, int phases, int taps, int cell,
                      int* indices, float* weights) {
    for (int tap = 0; tap < taps; ++tap) {
        const int position = input_position(axis, phases, cell + tap / phases, tap % phases);
        const int index = extend(axis, position);
        indices[tap] = index < 0 ? clamp(position, 0, axis->input_length - 1) : index;
        for (int phase = 0; phase < phases; ++phase) {
            weights[phase * taps + tap] = index < 0 ? 0.0f : weight_of(pass, phases, phase, tap);
        }
    }
}

DEVICE void find_window(Arrays arrays, const Pass* pass, int cell_z, int cell_y, Window* window) {
    int zs[TAPS_Z];
    int ys[TAPS_Y];
    find_taps(pass, &pass->z, PHASES_Z, TAPS_Z, cell_z, zs, window->z_weights);
    find_taps(pass, &pass->y, PHASES_Y, TAPS_Y, cell_y, ys, window->y_weights);
    for (int band = 0; band < (SYNTHESIS ? PHASES_X : 1); ++band) {
        for (int z = 0; z < TAPS_Z; ++z) {
            for (int y = 0; y < TAPS_Y; ++y) {
                window->rows[band][z][y] =
                    (GLOBAL const float*)(SYNTHESIS ? band_row(arrays, pass, zs[z], ys[y], z % 2,
                                                               y % 2, band)
                                                    : signal_row(arrays, pass, zs[z], ys[y]));
            }
        }
    }
}

// Filters `count` floats from sample `x` on along y, and then along z.
DEVICE void mix_vector(const Window* window, int band, int x, int count, floatv sums[ROWS]) {
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
        sums[row] = 0.0f;
    }
    for (int z = 0; z < TAPS_Z; ++z) {
        floatv plane[PHASES_Y] = {0.0f};
        UNROLL
        for (int y = 0; y < TAPS_Y; ++y) {
            const floatv value =
                load_first_lanes(window->rows[band][z][y] + (offset_t)x * COMPONENTS, count);
            UNROLL
            for (int phase = 0; phase < PHASES_Y; ++phase) {
                plane[phase] += value * (FILTER_Y ? window->y_weights[phase * TAPS_Y + y] : 1.0f);
            }
        }
        UNROLL
        for (int row = 0; row < ROWS; ++row) {
            sums[row] = FILTER_Z ? sums[row] + plane[row % PHASES_Y] *
                                                   window->z_weights[row / PHASES_Y * TAPS_Z + z]
                                 : plane[row];
        }
    }
}

// Mixes the cells `first` to `stop` - 1, which lie inside the row. The last vector overlaps the one
// before it. Cell 0 lies at position `start`.
DEVICE void mix_inside(const Window* window, int start, int first, int stop, Mixed mixed) {
    for (int next = first; next < stop; next += STEP) {
        const int cell = min(next, stop - STEP);
        floatv sums[PHASES_X][ROWS];
        UNROLL
        for (int part = 0; part < PHASES_X; ++part) {
            mix_vector(window, SYNTHESIS ? part : 0,
                       start + cell * SPACING + (SYNTHESIS ? 0 : part * STEP), LANES, sums[part]);
        }
        UNROLL
        for (int row = 0; row < ROWS; ++row) {
            floatv even = sums[0][row];
            floatv odd = sums[PHASES_X - 1][row];
            if (SPACING > 1) {
                const floatv low = regroup(even);
                even = even_lanes(low, regroup(odd));
                odd = odd_lanes(low, regroup(odd));
            }
            store_lanes(even, mixed[row][0] + cell * COMPONENTS);
            store_lanes(odd, mixed[row][PHASES_X - 1] + cell * COMPONENTS);
        }
    }
}

DEVICE void copy_sample(const float* source, float* destination) {
    UNROLL
    for (int component = 0; component < COMPONENTS; ++component) {
        destination[component] = source[component];
    }
}

// One sample at the end of a row or beyond. Most of them repeat one that mix_inside has made.
DEVICE void mix_edge(const Window* window, const Axis* axis, int start, int first, int stop,
                     int cell, int phase, Mixed mixed) {
    const int x = extend(axis, start + (SYNTHESIS ? cell : cell * PHASES_X + phase));
    if (x >= 0 && x - start >= first * SPACING && x - start < stop * SPACING) {
        const int twin_phase = SYNTHESIS ? phase : (x - start) % PHASES_X;
        UNROLL
        for (int row = 0; row < ROWS; ++row) {
            copy_sample(mixed[row][twin_phase] + (x - start) / SPACING * COMPONENTS,
                        mixed[row][phase] + cell * COMPONENTS);
        }
        return;
    }
    floatv sums[ROWS] = {0.0f};
    if (x >= 0) {
        mix_vector(window, SYNTHESIS ? phase : 0, x, COMPONENTS, sums);
    }
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
        copy_sample((const float*)&sums[row], mixed[row][phase] + cell * COMPONENTS);
    }
}

DEVICE void mix_rows(const Window* window, const Axis* axis, int first_cell, int cells,
                     Mixed mixed) {
    const int start = input_position(axis, PHASES_X, first_cell, 0);
    int first = (max(-start, 0) + SPACING - 1) / SPACING;
    int stop = min(cells, (axis->input_length - start) / SPACING);
    if (stop - first < STEP) {
        first = stop = 0;
    }
    mix_inside(window, start, first, stop, mixed);
    for (int edge = 0; edge < (cells - (stop - first)) * PHASES_X; ++edge) {
        const int cell = edge / PHASES_X;
        mix_edge(window, axis, start, first, stop, cell < first ? cell : cell + stop - first,
                 edge % PHASES_X, mixed);
    }
}

// Filters along x into `line`: as the samples of the signal, or as one band after the other.
DEVICE void filter_row(const Pass* pass, const float (*phases)[PITCH], int cells, float* line) {
    for (int x = 0; x < cells * COMPONENTS; x += LANES) {
        floatv sums[2] = {0.0f};
        UNROLL
        for (int tap = 0; tap < TAPS_X; ++tap) {
            const floatv value = load_lanes(phases[tap % 2] + x + tap / 2 * COMPONENTS);
            sums[0] += value * weight_of(pass, PHASES_X, 0, tap);
            sums[1] += value * weight_of(pass, PHASES_X, 1, tap);
        }
        if (SYNTHESIS ? FILTER_X : 0) {
            store_lanes(regroup(zip_low_lanes(sums[0], sums[1])), line + 2 * x);
            store_lanes(regroup(zip_high_lanes(sums[0], sums[1])), line + 2 * x + LANES);
        } else {
            UNROLL
            for (int phase = 0; phase < PHASES_X; ++phase) {
                store_lanes(sums[phase], line + phase * PITCH + x);
            }
        }
    }
}

// Stores those of `count` samples, meant for `position` and on, that fall inside the row.
DEVICE void store_line(const float* line, int count, GLOBAL sample* row, int position, int length) {
    const int first = max(-position, 0);
    const int floats = (min(count, length - position) - first) * COMPONENTS;
    const float* source = line + first * COMPONENTS;
    GLOBAL float* destination = (GLOBAL float*)(row + position + first);
    if (floats < LANES) {
        store_first_lanes(load_lanes(source), destination, floats);
        return;
    }
    for (int next = 0; next < floats; next += LANES) {
        const int x = min(next, floats - LANES);
        store_lanes(load_lanes(source + x), destination + x);
    }
}

DEVICE void write_row(Arrays arrays, const Pass* pass, int4 cell, int cells, int row,
                      const float (*phases)[PITCH]) {
    const int phase_z = row / PHASES_Y;
    const int phase_y = row % PHASES_Y;
    const int z = output_position(&pass->z, PHASES_Z, cell.z, phase_z);
    const int y = output_position(&pass->y, PHASES_Y, cell.y, phase_y);
    const int x = output_position(&pass->x, PHASES_X, cell.x, 0);
    if (!is_output(&pass->z, z) || !is_output(&pass->y, y)) {
        return;
    }
    float line[PHASES_X * PITCH] ALIGNED;
    filter_row(pass, phases, cells, line);
    if (SYNTHESIS) {
        store_line(line, cells * PHASES_X, signal_row(arrays, pass, z, y), x,
                   pass->x.output_length);
        return;
    }
    for (int phase_x = 0; phase_x < PHASES_X; ++phase_x) {
        float* band = line + phase_x * PITCH;
        if (is_thresholded(pass, row * PHASES_X + phase_x)) {
            for (int i = 0; i < cells * COMPONENTS; i += LANES) {
                store_lanes(shrink(load_lanes(band + i), pass->inverse_threshold), band + i);
            }
        }
        store_line(band, cells, band_row(arrays, pass, z, y, phase_z, phase_y, phase_x), x,
                   pass->x.output_length);
    }
}

DEVICE void run_tile(Arrays arrays, const Pass* pass) {
    const int4 corner = tile_corner(pass, TILE_X, TILE_Y);
    const int cells = min(TILE_X, pass->x.cells - corner.x);
    Mixed mixed ALIGNED;
    Window window;
    for (int z = corner.z; z < min(corner.z + pass->tile_depth, pass->z.cells); ++z) {
        for (int y = corner.y; y < min(corner.y + TILE_Y, pass->y.cells); ++y) {
            find_window(arrays, pass, z, y, &window);
            mix_rows(&window, &pass->x, corner.x, cells + HALO_X, mixed);
            _Pragma("nounroll") for (int row = 0; row < ROWS; ++row) {
                write_row(arrays, pass, make_int4(corner.x, y, z, 0), cells, row, mixed[row]);
            }
        }
    }
}

KERNEL GROUP_SIZE(1, 1, 1) void wavelet_rows(GLOBAL sample* signal, GLOBAL sample* approximation,
                                             GLOBAL sample* details, GLOBAL const index_t* starts,
                                             Pass pass) {
    run_tile(arrays_of_batch(starts, signal, approximation, details), &pass);
}
