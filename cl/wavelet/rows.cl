// A wavelet pass for a CPU. One work-item walks down a tile of long rows, with lanes along x. It
// filters each input row along z, straight from memory, and then along x into a ring of the last
// TAPS lines, which stays in the cache. Filtering the ring along y gives the output, so every
// sample crosses the memory bus once in each direction.
//
// Defines: those of pass.cl, LANES, and TILE_X in cells.

#include "prelude/lanes.cl"
#include "wavelet/pass.cl"

#define STEP (LANES / COMPONENTS)          // The samples in a vector.
#define SPACING (SYNTHESIS ? 1 : PHASES_X) // Of the cells in an input row.
#define PITCH ((TILE_X + HALO_X + 2 * STEP - 1) / STEP * LANES)
#define ALIGNED __attribute__((aligned(4 * LANES)))

// Drivers for CPUs take OpenCL's own prefetch() as a hint that they may ignore, and do.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(pointer) __builtin_prefetch((const void*)(size_t)(pointer))
#else
#define PREFETCH(pointer)
#endif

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

// The same after filtering along x: a margin of LANES floats, and then the samples of the signal,
// or one band after the other.
#define LINE (LANES + PHASES_X * PITCH)
typedef float Ring[PHASES_Z][TAPS_Y][LINE];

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
// before it. Cell 0 lies at position `start`.
DEVICE void mix_inside(const Window* window, int start, int first, int stop, Mixed mixed) {
    for (int next = first; next < stop; next += STEP) {
        const int cell = min(next, stop - STEP);
        floatv sums[PHASES_X][PHASES_Z];
        UNROLL
        for (int part = 0; part < PHASES_X; ++part) {
            mix_vector(window, SYNTHESIS ? part : 0,
                       start + cell * SPACING + (SYNTHESIS ? 0 : part * STEP), LANES, sums[part]);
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

// Asks for what the window reads `x` floats into the cells that begin at position `start`. The
// phases of z take half of the planes each.
DEVICE void prefetch_window(const Window* window, int phase_z, int start, int x) {
    UNROLL
    for (int i = 0; i < TAPS_Z / PHASES_Z * PHASES_X; ++i) {
        const int part = i % PHASES_X;
        PREFETCH(window->rows[SYNTHESIS ? part : 0][i / PHASES_X * PHASES_Z + phase_z] +
                 (offset_t)start * COMPONENTS + x * SPACING + (SYNTHESIS ? 0 : part * LANES));
    }
}

// This touches only the cache, which leaves the bus free to fetch the `next` rows.
DEVICE void filter_along_x(const Pass* pass, Mixed mixed, int phase_z, int first_cell, int cells,
                           const Window* next, float* line) {
    const int start = input_position(&pass->x, PHASES_X, first_cell, 0);
    for (int x = 0; x < cells * COMPONENTS; x += LANES) {
        prefetch_window(next, phase_z, start, x);
        floatv sums[2] = {0.0f};
        UNROLL
        for (int tap = 0; tap < TAPS_X; ++tap) {
            const floatv value = load_lanes(mixed[phase_z][tap % 2] + x + tap / 2 * COMPONENTS);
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

// Puts the window, which is at `row`, into the ring, and moves it on.
DEVICE void feed_ring(Arrays arrays, const Pass* pass, int4 corner, int cells, int row,
                      Window* window, Ring ring) {
    const bool is_zero = window->is_zero;
    Mixed mixed ALIGNED;
    if (!is_zero) {
        mix_rows(window, &pass->x, corner.x, cells + HALO_X, mixed);
    }
    find_rows(arrays, pass, corner, row + 1, window);
    // A sample before the start of the signal falls into the margin.
    const int lead = min(output_position(&pass->x, PHASES_X, corner.x, 0), 0) * COMPONENTS;
    for (int phase_z = 0; phase_z < PHASES_Z; ++phase_z) {
        float* line = ring[phase_z][row % TAPS_Y] + LANES;
        if (!is_zero) {
            filter_along_x(pass, mixed, phase_z, corner.x, cells, window, line + lead);
        } else {
            for (int x = 0; x < PHASES_X * PITCH; x += LANES) {
                store_lanes((floatv)0.0f, line + x);
            }
        }
    }
}

// A stretch of an output row. One that lies outside the array has no floats.
typedef struct {
    GLOBAL float* start;
    int floats;
    bool thresholded;
} Target;

DEVICE Target find_target(Arrays arrays, const Pass* pass, int4 cell, int cells, int phase_z,
                          int phase_y, int band_x) {
    const int z = output_position(&pass->z, PHASES_Z, cell.z, phase_z);
    const int y = output_position(&pass->y, PHASES_Y, cell.y, phase_y);
    const int first = max(output_position(&pass->x, PHASES_X, cell.x, 0), 0);
    const int stop =
        min(output_position(&pass->x, PHASES_X, cell.x + cells, 0), pass->x.output_length);
    GLOBAL sample* row = SYNTHESIS ? signal_row(arrays, pass, z, y)
                                   : band_row(arrays, pass, z, y, phase_z, phase_y, band_x);
    const int band = (phase_z * PHASES_Y + phase_y) * PHASES_X + band_x;
    const Target target = {
        (GLOBAL float*)(row + first),
        is_output(&pass->z, z) && is_output(&pass->y, y) ? (stop - first) * COMPONENTS : 0,
        SYNTHESIS ? false : is_thresholded(pass, band)};
    return target;
}

// The last vector overlaps the one before it.
DEVICE void filter_along_y(const Pass* pass, const float (*lines)[LINE], int first,
                           float weights[PHASES_Y][TAPS_Y], const Target targets[PHASES_Y]) {
    const int floats = max(targets[0].floats, targets[PHASES_Y - 1].floats);
    for (int next = 0; next < floats; next += LANES) {
        const int x = max(min(next, floats - LANES), 0);
        floatv sums[PHASES_Y] = {0.0f};
        UNROLL
        for (int slot = 0; slot < TAPS_Y; ++slot) {
            const floatv value = load_lanes(lines[slot] + first + x);
            UNROLL
            for (int phase = 0; phase < PHASES_Y; ++phase) {
                sums[phase] += value * weights[phase][slot];
            }
        }
        UNROLL
        for (int phase = 0; phase < PHASES_Y; ++phase) {
            if (targets[phase].thresholded) {
                sums[phase] = shrink(sums[phase], pass->inverse_threshold);
            }
            store_first_lanes(sums[phase], targets[phase].start + x, targets[phase].floats);
        }
    }
}

// The oldest line of the ring is `oldest`. The weights turn with it, so that the lines stay put.
DEVICE void drain_ring(Arrays arrays, const Pass* pass, int4 cell, int cells, int oldest,
                       Ring ring) {
    float weights[PHASES_Y][TAPS_Y];
    UNROLL
    for (int i = 0; i < PHASES_Y * TAPS_Y; ++i) {
        const int tap = i % TAPS_Y - oldest;
        weights[i / TAPS_Y][i % TAPS_Y] =
            weight_of(pass, PHASES_Y, i / TAPS_Y, tap < 0 ? tap + TAPS_Y : tap);
    }
    for (int part = 0; part < PHASES_Z * SPACING; ++part) {
        const int phase_z = part / SPACING;
        const int band_x = part % SPACING;
        Target targets[PHASES_Y];
        UNROLL
        for (int phase_y = 0; phase_y < PHASES_Y; ++phase_y) {
            targets[phase_y] = find_target(arrays, pass, cell, cells, phase_z, phase_y, band_x);
        }
        filter_along_y(pass, ring[phase_z], LANES + band_x * PITCH, weights, targets);
    }
}

KERNEL GROUP_SIZE(1, 1, 1) void wavelet_rows(GLOBAL sample* signal, GLOBAL sample* approximation,
                                             GLOBAL sample* details, GLOBAL const index_t* starts,
                                             Pass pass) {
    const Arrays arrays = arrays_of_batch(starts, signal, approximation, details);
    const int4 corner = tile_corner(&pass, TILE_X);
    const int cells = min(TILE_X, pass.x.cells - corner.x);
    const int rows = (min(pass.tile_height, pass.y.cells - corner.y) + HALO_Y) * PHASES_Y;
    Window window;
    Ring ring ALIGNED;
    for (int z = corner.z; z < min(corner.z + pass.tile_depth, pass.z.cells); ++z) {
        find_planes(&pass, z, &window);
        find_rows(arrays, &pass, corner, 0, &window);
        for (int row = 0; row < rows; ++row) {
            feed_ring(arrays, &pass, corner, cells, row, &window, ring);
            if (row >= TAPS_Y - 1 && row % PHASES_Y == PHASES_Y - 1) {
                const int4 cell = make_int4(corner.x, corner.y + row / PHASES_Y - HALO_Y, z, 0);
                drain_ring(arrays, &pass, cell, cells, (row + 1) % TAPS_Y, ring);
            }
        }
    }
}
