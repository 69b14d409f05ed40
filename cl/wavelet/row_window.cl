// The input side of rows.cl: reads one row of a tile, extends it past its ends and filters it along
// z.

#include "prelude/lanes.cl"
#include "prelude/prefetch.cl"
#include "wavelet/pass.cl"

#define STEP (LANES / COMPONENTS)          // The samples in a vector.
#define SPACING (SYNTHESIS ? 1 : PHASES_X) // Of the cells in an input row.
#define PITCH ((TILE_X + HALO_X + 2 * STEP - 1) / STEP * LANES)

// One input row in each of the planes that a cell of z reads. A plane of zeros is a real one with
// no weight.
typedef struct {
    int planes[TAPS_Z];
    float weights[PHASES_Z][TAPS_Z];
    GLOBAL const float* rows[PHASES_X][TAPS_Z];
    bool is_zero;
} Window;

// A window after filtering along z, with the phases of x apart.
typedef float Mixed[PHASES_Z][PHASES_X][PITCH];

// Swaps the middle two of every four lanes of complex data, so that even_lanes and its kin move
// whole samples.
DEVICE floatv regroup(floatv value) {
    const intv lane = lane_indices();
    const intv swapped = (lane & ~3) | (lane & 1) << 1 | (lane & 2) >> 1;
    return COMPONENTS == 1 ? value : permute_lanes(value, swapped);
}

DEVICE void find_planes(const Pass* pass, int cell, Window* window) {
    for (int tap = 0; tap < TAPS_Z; ++tap) {
        const int position = input_position(&pass->z, PHASES_Z, cell + tap / 2, tap % 2);
        const int plane = extend(&pass->z, position);
        window->planes[tap] = plane < 0 ? clamp(position, 0, pass->z.input_length - 1) : plane;
        for (int phase = 0; phase < PHASES_Z; ++phase) {
            window->weights[phase][tap] = plane < 0 ? 0.0f : weight_of(pass, PHASES_Z, phase, tap);
        }
    }
}

// Points the window at input row number `row` of the tile at `corner`.
DEVICE void find_rows(Arrays arrays, const Pass* pass, int4 corner, int row, Window* window) {
    const int y = input_index(&pass->y, PHASES_Y, corner.y, row);
    const int phase_y = row % PHASES_Y;
    window->is_zero = y < 0;
    UNROLL
    for (int i = 0; i < TAPS_Z * PHASES_X / SPACING; ++i) {
        const int band = i / TAPS_Z;
        const int tap = i % TAPS_Z;
        const int z = window->planes[tap];
        window->rows[band][tap] =
            (GLOBAL const float*)(SYNTHESIS ? band_row(arrays, pass, z, y, tap % 2, phase_y, band)
                                            : signal_row(arrays, pass, z, y));
    }
}

// Filters `count` floats from sample `x` on along z.
DEVICE void mix_vector(const Window* window, int band, int x, int count, floatv sums[PHASES_Z]) {
    UNROLL
    for (int tap = 0; tap < TAPS_Z; ++tap) {
        const floatv value =
            load_first_lanes(window->rows[band][tap] + (offset_t)x * COMPONENTS, count);
        UNROLL
        for (int phase = 0; phase < PHASES_Z; ++phase) {
            const float weight = FILTER_Z ? window->weights[phase][tap] : 1.0f;
            sums[phase] = tap == 0 ? value * weight : sums[phase] + value * weight;
        }
    }
}

// Mixes the cells `first` to `stop` - 1, which lie inside the row. The last vector overlaps the one
// before it, unless the row `is_short`. Cell 0 lies at position `start`.
DEVICE void mix_inside(const Window* window, int start, int first, int stop, const bool is_short,
                       Mixed mixed) {
    for (int next = first; next < stop; next += STEP) {
        const int cell = is_short ? first : min(next, stop - STEP);
        floatv sums[PHASES_X][PHASES_Z];
        UNROLL
        for (int part = 0; part < PHASES_X; ++part) {
            const int skipped = SYNTHESIS ? 0 : part * STEP;
            mix_vector(window, SYNTHESIS ? part : 0, start + cell * SPACING + skipped,
                       is_short ? ((stop - first) * SPACING - skipped) * COMPONENTS : LANES,
                       sums[part]);
        }
        UNROLL
        for (int phase_z = 0; phase_z < PHASES_Z; ++phase_z) {
            floatv even = sums[0][phase_z];
            floatv odd = sums[PHASES_X - 1][phase_z];
            if (SPACING > 1) {
                const floatv low = regroup(even);
                even = even_lanes(low, regroup(odd));
                odd = odd_lanes(low, regroup(odd));
            }
            store_lanes(even, mixed[phase_z][0] + cell * COMPONENTS);
            store_lanes(odd, mixed[phase_z][PHASES_X - 1] + cell * COMPONENTS);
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
        for (int phase_z = 0; phase_z < PHASES_Z; ++phase_z) {
            copy_sample(mixed[phase_z][twin_phase] + (x - start) / SPACING * COMPONENTS,
                        mixed[phase_z][phase] + cell * COMPONENTS);
        }
        return;
    }
    floatv sums[PHASES_Z] = {0.0f};
    if (x >= 0) {
        mix_vector(window, SYNTHESIS ? phase : 0, x, COMPONENTS, sums);
    }
    UNROLL
    for (int phase_z = 0; phase_z < PHASES_Z; ++phase_z) {
        copy_sample((const float*)&sums[phase_z], mixed[phase_z][phase] + cell * COMPONENTS);
    }
}

DEVICE void mix_rows(const Window* window, const Axis* axis, int first_cell, int cells,
                     Mixed mixed) {
    const int start = input_position(axis, PHASES_X, first_cell, 0);
    int first = (max(-start, 0) + SPACING - 1) / SPACING;
    int stop = min(cells, (axis->input_length - start) / SPACING);
    if (stop - first >= STEP) {
        mix_inside(window, start, first, stop, false, mixed);
    } else if (stop > first) {
        mix_inside(window, start, first, stop, true, mixed);
    } else {
        first = stop = 0;
    }
    for (int edge = 0; edge < (cells - (stop - first)) * PHASES_X; ++edge) {
        const int cell = edge / PHASES_X;
        mix_edge(window, axis, start, first, stop, cell < first ? cell : cell + stop - first,
                 edge % PHASES_X, mixed);
    }
}

// Asks for what the window reads `x` floats into the cells that begin at position `start`. The
// phases of z take half of the planes each.
DEVICE void prefetch_window(const Window* window, int phase_z, int start, int x) {
    UNROLL
    for (int i = 0; i < TAPS_Z / PHASES_Z * PHASES_X; ++i) {
        const int part = i % PHASES_X;
        prefetch_line(window->rows[SYNTHESIS ? part : 0][i / PHASES_X * PHASES_Z + phase_z] +
                      (offset_t)start * COMPONENTS + x * SPACING + (SYNTHESIS ? 0 : part * LANES));
    }
}
