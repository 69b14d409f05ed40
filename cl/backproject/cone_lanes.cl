// The CPU schedule. A vector is LANES voxels along z, and projections are transposed so that rows
// are adjacent. The voxels then land in a short window of rows, and register permutes replace
// gathers. One work-item owns a tile. For each pixel it finds the windows of LANES views at once,
// and then sums those views in registers.

#include "backproject/cone.cl"
#include "prelude/windows.cl"

#define VECTORS (SLICES / LANES)

// Transposed projections are (view, column, row). Each view has a column of zeros on either side,
// and each column starts with GAP zeros, which also end the one before. So a window that is moved
// inside these bounds holds what it would have held beyond them. The host has made `slab.columns`,
// `slab.rows` and the center include the zeros.
#define GAP (4 * LANES)

// A task is LANES rows of a view. `stride` is the length of a transposed column.
KERNEL GROUP_SIZE(1, 1, 1) void transpose_views(GLOBAL const float* RESTRICT projections, int rows,
                                                int columns, int stride,
                                                GLOBAL float* RESTRICT transposed) {
    const int first_row = group_id(0) * LANES;
    const index_t view = group_id(1);
    projections += (view * rows + first_row) * columns;
    transposed += (view * (columns + 2) + 1) * stride + GAP + first_row;
    for (int first = 0; first < columns; first += LANES) {
        floatv square[LANES];
        UNROLL
        for (int row = 0; row < LANES; ++row) {
            square[row] = first_row + row < rows
                              ? load_first_lanes(projections + (index_t)row * columns + first,
                                                 columns - first)
                              : (floatv)0.0f;
        }
        transpose_lanes(square);
        UNROLL
        for (int column = 0; column < LANES; ++column) {
            if (first + column < columns) {
                store_lanes(square[column], transposed + (index_t)(first + column) * stride);
            }
        }
    }
}

// One view in each lane. Lanes past `count` repeat the first.
DEVICE View load_views(GLOBAL const float4* planes, GLOBAL const int* ids, int count) {
    float terms[12][LANES];
    for (int lane = 0; lane < LANES; ++lane) {
        GLOBAL const float* view = (GLOBAL const float*)(planes + 3 * ids[lane < count ? lane : 0]);
        for (int term = 0; term < 12; ++term) {
            terms[term][lane] = view[term];
        }
    }
#define PLANE(i)                                                                                   \
    {load_lanes(terms[i]), load_lanes(terms[i + 1]), load_lanes(terms[i + 2]),                     \
     load_lanes(terms[i + 3])}
    const View views = {PLANE(0), PLANE(4), PLANE(8)};
    return views;
}

DEVICE floatv clamp_lanes(floatv value, float highest) {
    const floatv positive = value > 0.0f ? value : (floatv)0.0f;
    return positive < highest ? positive : (floatv)highest;
}

DEVICE floatv clamp_rows(Slab slab, floatv row) { return clamp_lanes(row, (float)slab.rows); }

// A window also holds the fraction at which it starts, the upper neighbour, and rounding.
DEVICE intv needs_four_vectors(floatv span) { return span + 2.05f > 2.0f * LANES; }

// The first row of a window for `span` rows from `lowest`. It moves down to a whole or half vector
// if there is room, since a load across two cache lines costs two.
DEVICE intv window_start(Slab slab, floatv lowest, floatv span) {
    const floatv room =
        (needs_four_vectors(span) ? (floatv)(4 * LANES) : (floatv)(2 * LANES)) - span - 1.05f;
    const intv mask = room >= (float)LANES   ? (intv)-LANES
                      : room >= 0.5f * LANES ? (intv)(-LANES / 2)
                                             : (intv)-1;
    return truncate_lanes(clamp_rows(slab, lowest)) & mask;
}

DEVICE floatv add_window(floatv sum, const floatv* window, const int vectors, floatv position) {
    const intv lower = truncate_lanes(position);
    return ADD_SAMPLE(sum, pick_lanes(window, vectors, lower),
                      pick_lanes(window, vectors, lower + 1), position - float_lanes(lower), 1.0f);
}

// What a pixel's views need in the inner loop, as scalars, which loads broadcast for free.
typedef struct {
    int start[VECTORS][LANES]; // of a window, in its view
#if UPRIGHT
    float offset[VECTORS][LANES]; // the first voxel's row in the window
    float step[LANES];
    float left_weight[LANES];
    float right_weight[LANES];
#else
    float row[VECTORS][LANES]; // the window's first
    float column[VECTORS][LANES];
    int columns[VECTORS][LANES];
#endif
} Windows;

// Some views of a column of voxels.
typedef struct {
    GLOBAL const float* projections;
    GLOBAL const float4* planes;
    GLOBAL const int* ids;
    int views;
    int vectors; // that reach into the slab
    float x, y, z;
} Run;

#if UPRIGHT

// Gives the most rows between two voxels of a vector.
DEVICE floatv find_windows(Slab slab, View views, Run run, Windows* windows) {
    const Landing at = land(slab, views, run.x, run.y, run.z);
    const floatv column = clamp_lanes(SNAP(at.column), (float)(slab.columns - 1));
    const intv left = truncate_lanes(column);
    const floatv right_weight = at.weight * (column - float_lanes(left));
    store_lanes(at.weight - right_weight, windows->left_weight);
    store_lanes(right_weight, windows->right_weight);
    store_lanes(at.row_step, windows->step);

    const floatv span = (float)(LANES - 1) * at.row_step;
    const floatv lowest = span < 0.0f ? span : (floatv)0.0f;
    UNROLL
    for (int k = 0; k < VECTORS; ++k) {
        const floatv start = clamp_rows(slab, at.row + (float)(k * LANES) * at.row_step + lowest);
        const intv whole = window_start(slab, start, fabs(span));
        store_lanes(left * slab.rows + whole, windows->start[k]);
        store_lanes(start - float_lanes(whole) - lowest, windows->offset[k]);
    }
    return fabs(span);
}

// What all vectors of a view share.
typedef struct {
    floatv left_weight, right_weight, spread;
} Terms;

DEVICE Terms terms_of(Run run, const Windows* windows, int view) {
    const Terms terms = {(floatv)(windows->left_weight[view]),
                         (floatv)(windows->right_weight[view]),
                         windows->step[view] * float_lanes(lane_indices())};
    return terms;
}

// All voxels have the same two columns, which are blended before the rows are picked.
DEVICE floatv add_view(Slab slab, Run run, Terms terms, const Windows* windows, int view, int k,
                       const int vectors, floatv sum) {
    GLOBAL const float* left = run.projections + windows->start[k][view];
    floatv window[4];
    UNROLL
    for (int i = 0; i < vectors; ++i) {
        window[i] = terms.left_weight * load_lanes(left + i * LANES) +
                    terms.right_weight * load_lanes(left + slab.rows + i * LANES);
    }
    return add_window(sum, window, vectors, windows->offset[k][view] + terms.spread);
}

#else

// Voxels past the slab repeat its last, since they might lie behind the source.
DEVICE floatv within_slab(Slab slab, floatv z) { return clamp_lanes(z, (float)(slab.slices - 1)); }

// A line of voxels lands on a line, so its two ends bound its window.
DEVICE floatv find_windows(Slab slab, View views, Run run, Windows* windows) {
    floatv span = 0.0f;
    for (int k = 0; k < run.vectors; ++k) {
        const float z = run.z + (float)(k * LANES);
        const Landing a = land(slab, views, run.x, run.y, z);
        const Landing b =
            land(slab, views, run.x, run.y, within_slab(slab, z + (float)(LANES - 1)));
        const float last = (float)(slab.columns - 1);
        const intv left =
            truncate_lanes(clamp_lanes(a.column < b.column ? a.column : b.column, last));
        const intv right =
            truncate_lanes(clamp_lanes(a.column < b.column ? b.column : a.column, last));
        const intv row = window_start(slab, a.row < b.row ? a.row : b.row, fabs(a.row - b.row));
        store_lanes(left * slab.rows + row, windows->start[k]);
        store_lanes(float_lanes(row), windows->row[k]);
        store_lanes(float_lanes(left), windows->column[k]);
        store_lanes(right - left + 2, windows->columns[k]);
        span = fabs(a.row - b.row) > span ? fabs(a.row - b.row) : span;
    }
    return span;
}

typedef View Terms;

DEVICE Terms terms_of(Run run, const Windows* windows, int view) {
    return load_view(run.planes, run.ids[view]);
}

// Each of the few columns that the voxels cross adds its part to all of them.
DEVICE floatv add_view(Slab slab, Run run, Terms terms, const Windows* windows, int view, int k,
                       const int vectors, floatv sum) {
    const Landing at = land(slab, terms, run.x, run.y,
                            within_slab(slab, run.z + float_lanes(k * LANES + lane_indices())));
    const floatv position =
        clamp_lanes(at.row - windows->row[k][view], (float)(vectors * LANES) - 1.01f);
    floatv distance = SNAP(at.column) - windows->column[k][view];
    GLOBAL const float* column = run.projections + windows->start[k][view];
    floatv value = 0.0f;
    for (int left = windows->columns[k][view]; left > 0; --left) {
        floatv window[4];
        UNROLL
        for (int i = 0; i < vectors; ++i) {
            window[i] = load_lanes(column + i * LANES);
        }
        const floatv share = 1.0f - fabs(distance);
        value +=
            (share > 0.0f ? share : (floatv)0.0f) * add_window(0.0f, window, vectors, position);
        distance -= 1.0f;
        column += slab.rows;
    }
    return sum + at.weight * value;
}

#endif

// `vectors`, the width of the windows, is a literal at every call.
DEVICE void add_views(Slab slab, Run run, const Windows* windows, const int vectors,
                      floatv* pixel_sums) {
    floatv sums[VECTORS];
    UNROLL
    for (int k = 0; k < VECTORS; ++k) {
        sums[k] = pixel_sums[k];
    }
    for (int view = 0; view < run.views; ++view) {
        const Terms terms = terms_of(run, windows, view);
        UNROLL
        for (int k = 0; k < VECTORS; ++k) {
            if (k < run.vectors) {
                sums[k] = add_view(slab, run, terms, windows, view, k, vectors, sums[k]);
            }
        }
        run.projections += slab.columns * slab.rows;
    }
    UNROLL
    for (int k = 0; k < VECTORS; ++k) {
        pixel_sums[k] = sums[k];
    }
}

DEVICE void add_pixel(Slab slab, View views, Run run, floatv* sums) {
    Windows windows;
    if (any_lane(needs_four_vectors(find_windows(slab, views, run, &windows)))) {
        add_views(slab, run, &windows, 4, sums);
    } else {
        add_views(slab, run, &windows, 2, sums);
    }
}

// Turns the vectors along z of LANES pixels into vectors along x.
DEVICE void store_square(Slab slab, int x, int y, int first_slice, const floatv* sums,
                         GLOBAL float* volume) {
    floatv square[LANES];
    UNROLL
    for (int pixel = 0; pixel < LANES; ++pixel) {
        square[pixel] = sums[pixel * VECTORS];
    }
    transpose_lanes(square);
    for (int slice = first_slice; slice < min(first_slice + LANES, slab.slices); ++slice) {
        GLOBAL float* voxels = volume + ((index_t)slice * slab.height + y) * slab.width + x;
        const floatv before = load_first_lanes(voxels, slab.adds ? slab.width - x : 0);
        store_first_lanes(before + square[slice - first_slice], voxels, slab.width - x);
    }
}

KERNEL GROUP_SIZE(1, 1, 1) void cone_lanes(GLOBAL const float* RESTRICT transposed,
                                           GLOBAL const float4* RESTRICT planes,
                                           GLOBAL const int* RESTRICT ids, Slab slab,
                                           index_t first_task, GLOBAL float* RESTRICT volume) {
    const Tile tile = tile_of_task(slab, first_task + group_id(0));
    const int width = min(slab.width - tile.x, TILE_X);
    const int height = min(slab.height - tile.y, TILE_Y);
    const int views = touches_circle(slab, tile.x, tile.y, width, height) ? slab.views : 0;
    if (views == 0 && slab.adds) {
        return;
    }

    floatv sums[TILE_Y * TILE_X * VECTORS];
    for (int i = 0; i < TILE_Y * TILE_X * VECTORS; ++i) {
        sums[i] = 0.0f;
    }
    Run run = {.planes = planes,
               .z = (float)tile.slice,
               .vectors = min((slab.slices - tile.slice + LANES - 1) / LANES, VECTORS)};
    for (int first = 0; first < views; first += LANES) {
        run.projections = transposed + (index_t)first * slab.columns * slab.rows;
        run.ids = ids + first;
        run.views = min(views - first, LANES);
        const View batch = load_views(planes, run.ids, run.views);
        for (int y = 0; y < height; ++y) {
            for (int x = 0; x < width; ++x) {
                run.x = (float)(tile.x + x);
                run.y = (float)(tile.y + y);
                if (IS_SCANNED(slab, slab.origin_x + run.x, slab.origin_y + run.y)) {
                    add_pixel(slab, batch, run, sums + (y * TILE_X + x) * VECTORS);
                }
            }
        }
    }

    for (int k = 0; k < run.vectors; ++k) {
        for (int y = 0; y < height; ++y) {
            for (int x = 0; x < width; x += LANES) {
                store_square(slab, tile.x + x, tile.y + y, tile.slice + k * LANES,
                             sums + (y * TILE_X + x) * VECTORS + k, volume);
            }
        }
    }
}
