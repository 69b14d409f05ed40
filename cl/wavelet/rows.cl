// A wavelet pass for a CPU. One work-item walks down a tile of long rows, with lanes along x. It
// filters each input row along z, straight from memory, and then along x into a ring of the last
// TAPS lines, which stays in the cache. Filtering the ring along y gives the output, so every
// sample crosses the memory bus once in each direction.
//
// Defines: those of pass.cl, LANES, and TILE_X in cells.

#include "wavelet/row_window.cl"

#define ALIGNED __attribute__((aligned(4 * LANES)))

// The last rows after filtering along x. A line is a margin of LANES floats, and then the samples
// of the signal, or one band after the other.
#define LINE (LANES + PHASES_X * PITCH)
typedef float Ring[PHASES_Z][TAPS_Y][LINE];

DEVICE floatv shrink(floatv value, float inverse_threshold) {
    const floatv ratio = value * inverse_threshold;
    floatv squared = ratio * ratio;
    if (COMPONENTS == 2) {
        squared += permute_lanes(squared, lane_indices() ^ 1);
    }
    return value * SHRINK_FACTOR(squared);
}

DEVICE bool is_lone_row(const Pass* pass) { return !FILTER_Y && pass->y.cells == 1; }

// This touches only the cache, which leaves the bus free to fetch the `next` rows.
DEVICE void filter_along_x(const Pass* pass, Mixed mixed, int phase_z, int first_cell, int cells,
                           const Window* next, float* line) {
    // A lone row is followed by its next tile.
    const int start =
        input_position(&pass->x, PHASES_X, first_cell + (is_lone_row(pass) ? TILE_X : 0), 0);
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

// Puts a row that has been mixed into the ring.
DEVICE void feed_ring(const Pass* pass, int4 corner, int cells, int row, Mixed mixed, bool is_zero,
                      const Window* next, Ring ring) {
    // A sample before the start of the signal falls into the margin.
    const int lead = min(output_position(&pass->x, PHASES_X, corner.x, 0), 0) * COMPONENTS;
    for (int phase_z = 0; phase_z < PHASES_Z; ++phase_z) {
        float* line = ring[phase_z][row % TAPS_Y] + LANES;
        if (!is_zero) {
            filter_along_x(pass, mixed, phase_z, corner.x, cells, next, line + lead);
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
    offset_t to_next; // The floats from here to the stretch that is written next.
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
    const index_t stride = SYNTHESIS   ? PHASES_Y * pass->y.signal_stride
                           : band == 0 ? pass->y.approximation_stride
                                       : pass->y.detail_stride;
    const Target target = {
        (GLOBAL float*)(row + first),
        is_output(&pass->z, z) && is_output(&pass->y, y) ? (stop - first) * COMPONENTS : 0,
        SYNTHESIS ? false : is_thresholded(pass, band),
        (offset_t)(is_lone_row(pass) ? stop - first : stride) * COMPONENTS};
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
            prefetch_line(targets[phase].start + targets[phase].to_next + x);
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
    Mixed mixed[2] ALIGNED;
    Ring ring ALIGNED;
    // A row's last vector reads past its cells. What a stack holds there often looks like subnormal
    // floats, on which each multiplication takes a hundred times as long.
    for (int line = 0; line < 2 * PHASES_Z * PHASES_X; ++line) {
        store_lanes((floatv)0.0f, (float*)mixed + line * PITCH + (cells + HALO_X) * COMPONENTS);
    }
    for (int z = corner.z; z < min(corner.z + pass.tile_depth, pass.z.cells); ++z) {
        find_planes(&pass, z, &window);
        find_rows(arrays, &pass, corner, 0, &window);
        // Mixing runs one row ahead: loads that straddle fresh stores would wait for them.
        bool is_zero[2];
        for (int row = -1; row < rows; ++row) {
            const int next = (row + 1) % 2;
            is_zero[next] = window.is_zero;
            if (row + 1 < rows && !window.is_zero) {
                mix_rows(&window, &pass.x, corner.x, cells + HALO_X, mixed[next]);
            }
            if (row + 2 < rows) {
                find_rows(arrays, &pass, corner, row + 2, &window);
            }
            if (row < 0) {
                continue;
            }
            feed_ring(&pass, corner, cells, row, mixed[1 - next], is_zero[1 - next], &window, ring);
            if (row >= TAPS_Y - 1 && row % PHASES_Y == PHASES_Y - 1) {
                const int4 cell = make_int4(corner.x, corner.y + row / PHASES_Y - HALO_Y, z, 0);
                drain_ring(arrays, &pass, cell, cells, (row + 1) % TAPS_Y, ring);
            }
        }
    }
}
