// The CPU schedule. A vector is a small patch of pixels. In any view the patch covers fewer columns
// than a vector has lanes, so one load and two register permutes replace a gather, for any number
// of slices. One work-item owns a tile, and takes LANES views at a time so that their rows stay in
// the first-level cache while it walks over the patches.

#include "backproject/parallel.cl"
#include "prelude/lanes.cl"

#define PATCH_Y (LANES / PATCH_X)
#define PATCHES_ACROSS (TILE_X / PATCH_X)
#define PATCHES (PATCHES_ACROSS * (TILE_Y / PATCH_Y))

typedef struct {
    int count;
    floatv step_x; // one view in each lane
    floatv step_y;
    floatv lowest;
    floatv spread[LANES]; // for each view, the columns of a patch's pixels above its lowest
} Views;

DEVICE void load_views(GLOBAL const float* steps_x, GLOBAL const float* steps_y, int count,
                       Views* views) {
    views->count = count;
    views->step_x = load_first_lanes(steps_x, count);
    views->step_y = load_first_lanes(steps_y, count);
    views->lowest = LOWEST_COLUMN(PATCH_X, PATCH_Y, views->step_x, views->step_y);
    float lowest[LANES];
    store_lanes(views->lowest, lowest);
    const floatv x = float_lanes(lane_indices() % PATCH_X);
    const floatv y = float_lanes(lane_indices() / PATCH_X);
    for (int view = 0; view < count; ++view) {
        views->spread[view] = x * steps_x[view] + y * steps_y[view] - lowest[view];
    }
}

// `slices` is a literal at every call, so that the sums stay in registers. The rows have margins
// wide enough for any patch that touches the scanned circle.
DEVICE void add_views(Slab slab, const Views* views, int x, int y, GLOBAL const float* rows,
                      floatv* patch_sums, const int slices) {
    const floatv start = COLUMN_OF(slab, x, y, views->step_x, views->step_y) + views->lowest;
    const intv whole = truncate_lanes(start);
    int first_column[LANES];
    float offset[LANES];
    store_lanes(whole, first_column);
    store_lanes(start - float_lanes(whole), offset);

    floatv sums[SLICES];
    UNROLL
    for (int slice = 0; slice < slices; ++slice) {
        sums[slice] = patch_sums[slice];
    }
    for (int view = 0; view < views->count; ++view) {
        const floatv position = views->spread[view] + offset[view];
        const intv left = truncate_lanes(position);
        const floatv fraction = position - float_lanes(left);
        GLOBAL const float* row = rows + first_column[view];
        UNROLL
        for (int slice = 0; slice < slices; ++slice) {
            const floatv window = load_lanes(row + (index_t)slice * slab.columns);
            sums[slice] = ADD_SAMPLE(sums[slice], permute_lanes(window, left),
                                     permute_lanes(window, left + 1), fraction);
        }
        rows += (index_t)slab.slices * slab.columns;
    }
    UNROLL
    for (int slice = 0; slice < slices; ++slice) {
        patch_sums[slice] = sums[slice];
    }
}

KERNEL GROUP_SIZE(1, 1, 1) void backproject_lanes(GLOBAL const float* RESTRICT filtered,
                                                  GLOBAL const float* RESTRICT steps, Slab slab,
                                                  index_t first_task,
                                                  GLOBAL float* RESTRICT volume) {
    const Tile tile = tile_of_task(slab, first_task + group_id(0));
    const int slices = min(slab.slices - tile.slice, SLICES);

    floatv sums[PATCHES][SLICES];
    int2 patches[PATCHES];
    int scanned = 0;
    for (int patch = 0; patch < PATCHES; ++patch) {
        const int x = tile.x + patch % PATCHES_ACROSS * PATCH_X;
        const int y = tile.y + patch / PATCHES_ACROSS * PATCH_Y;
        if (x < slab.width && y < slab.height && touches_circle(slab, x, y, PATCH_X, PATCH_Y)) {
            patches[scanned++] = make_int2(x - tile.x, y - tile.y);
        }
        UNROLL
        for (int slice = 0; slice < SLICES; ++slice) {
            sums[patch][slice] = 0.0f;
        }
    }

    for (int first = 0; first < slab.views && scanned > 0; first += LANES) {
        Views views;
        load_views(steps + first, steps + slab.views + first, min(slab.views - first, LANES),
                   &views);
        GLOBAL const float* rows =
            filtered + ((index_t)first * slab.slices + tile.slice) * slab.columns;
        for (int i = 0; i < scanned; ++i) {
            const int x = tile.x + patches[i].x;
            const int y = tile.y + patches[i].y;
            floatv* patch_sums =
                sums[patches[i].y / PATCH_Y * PATCHES_ACROSS + patches[i].x / PATCH_X];
            if (slices == 1) {
                add_views(slab, &views, x, y, rows, patch_sums, 1);
            } else if (slices <= SLICES / 2) {
                add_views(slab, &views, x, y, rows, patch_sums, SLICES / 2);
            } else {
                add_views(slab, &views, x, y, rows, patch_sums, SLICES);
            }
        }
    }

    for (int y = 0; y < TILE_Y; ++y) {
        for (int x = 0; x < TILE_X; ++x) {
            const float* pixel = (const float*)sums[y / PATCH_Y * PATCHES_ACROSS + x / PATCH_X] +
                                 y % PATCH_Y * PATCH_X + x % PATCH_X;
            for (int slice = 0; slice < slices; ++slice) {
                store_voxel(slab, tile.x + x, tile.y + y, tile.slice + slice, pixel[slice * LANES],
                            volume);
            }
        }
    }
}
