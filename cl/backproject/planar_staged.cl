// The GPU schedule. A work-group owns a tile, which in any view covers at most BINS columns. It
// stages those of VIEWS views in local memory, four slices to a float4, so that global reads are
// coalesced and one local read feeds four sums. Each work-item keeps several pixels of all SLICES
// slices in registers.

#include "backproject/planar.cl"

#define QUADS (SLICES / 4)
#define PIXELS_X (TILE_X / GROUP_X)
#define PIXELS_Y (TILE_Y / GROUP_Y)

// Of the pixel that lies `offset` from a work-item's `own` in the tile.
DEVICE Perspective land_in_bins(Slab slab, Tile tile, float4 frame, int2 own, int2 offset) {
#if FAN
    Perspective seen = land(slab, (float)(tile.x + own.x + offset.x),
                            (float)(tile.y + own.y + offset.y), frame.x, frame.y);
    seen.column -= frame.w;
#else
    Perspective seen;
    seen.column = frame.z + (float)own.x * frame.x + (float)own.y * frame.y +
                  (float)offset.x * frame.x + (float)offset.y * frame.y;
    seen.scale = 1.0f;
#endif
    return seen;
}

KERNEL GROUP_SIZE(GROUP_X* GROUP_Y, 1, 1) void planar_staged(GLOBAL const float* RESTRICT filtered,
                                                             GLOBAL const float2* RESTRICT steps,
                                                             GLOBAL const int* RESTRICT ids,
                                                             Slab slab, index_t first_task,
                                                             GLOBAL float* RESTRICT volume) {
    LOCAL float4 bins[VIEWS][QUADS][BINS];
    LOCAL float4 frames[VIEWS]; // the steps, the bin of the tile's first pixel, the first column

    const Tile tile = tile_of_task(slab, first_task + group_id(0));
    const int own_x = local_id(0) % GROUP_X;
    const int own_y = local_id(0) / GROUP_X;
    const int views = touches_circle(slab, tile.x, tile.y, TILE_X, TILE_Y) ? slab.views : 0;

    float4 sums[PIXELS_Y * PIXELS_X][QUADS];
    UNROLL
    for (int pixel = 0; pixel < PIXELS_Y * PIXELS_X; ++pixel) {
        UNROLL
        for (int quad = 0; quad < QUADS; ++quad) {
            sums[pixel][quad] = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
        }
    }

    for (int first = 0; first < views; first += VIEWS) {
        const int count = min(views - first, VIEWS);
        for (int i = local_id(0); i < count * BINS; i += GROUP_X * GROUP_Y) {
            const int view = i / BINS;
            const int bin = i % BINS;
            const float2 step = steps[ids[first + view]];
            const float corner = land(slab, (float)tile.x, (float)tile.y, step.x, step.y).column;
#if FAN
            const float start =
                first_bin(slab, make_int2(tile.x, tile.y), TILE_X, TILE_Y, step.x, step.y, BINS);
#else
            const float start = floor(corner + LOWEST_COLUMN(TILE_X, TILE_Y, step.x, step.y));
#endif
            if (bin == 0) {
                frames[view] = make_float4(step.x, step.y, corner - start, start);
            }
            // Only pixels outside the scanned circle reach a clamped column.
            GLOBAL const float* sample =
                filtered + ((index_t)(first + view) * slab.slices + tile.slice) * slab.columns +
                min(max((int)start + bin, 0), slab.columns - 1);
            UNROLL
            for (int quad = 0; quad < QUADS; ++quad, sample += 4 * slab.columns) {
                bins[view][quad][bin] =
                    make_float4(sample[0], sample[slab.columns], sample[2 * slab.columns],
                                sample[3 * slab.columns]);
            }
        }
        local_barrier();

        for (int view = 0; view < count; ++view) {
            const float4 frame = frames[view];
            UNROLL
            for (int pixel = 0; pixel < PIXELS_Y * PIXELS_X; ++pixel) {
                const Perspective seen =
                    land_in_bins(slab, tile, frame, make_int2(own_x, own_y),
                                 make_int2(pixel % PIXELS_X * GROUP_X, pixel / PIXELS_X * GROUP_Y));
                const int left = (int)seen.column;
                const float fraction = seen.column - (float)left;
                UNROLL
                for (int quad = 0; quad < QUADS; ++quad) {
                    sums[pixel][quad] =
                        ADD_SAMPLE(sums[pixel][quad], bins[view][quad][left],
                                   bins[view][quad][left + 1], fraction, SQUARE(seen.scale));
                }
            }
        }
        local_barrier();
    }

    UNROLL
    for (int pixel = 0; pixel < PIXELS_Y * PIXELS_X; ++pixel) {
        const int x = tile.x + own_x + pixel % PIXELS_X * GROUP_X;
        const int y = tile.y + own_y + pixel / PIXELS_X * GROUP_Y;
        UNROLL
        for (int quad = 0; quad < QUADS; ++quad) {
            const int slice = tile.slice + 4 * quad;
            store_voxel(slab, x, y, slice, sums[pixel][quad].x, volume);
            store_voxel(slab, x, y, slice + 1, sums[pixel][quad].y, volume);
            store_voxel(slab, x, y, slice + 2, sums[pixel][quad].z, volume);
            store_voxel(slab, x, y, slice + 3, sums[pixel][quad].w, volume);
        }
    }
}
