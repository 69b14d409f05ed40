// The transpose of a planar scan on a GPU. A work-group owns a tile of SLICES slices, and stages
// the rays that cross it in several views, each with its values. A work-item then gathers the few
// rays that pass its own pixel, so that nothing is scattered and no atomics are needed.

#include "project/march.cl"
#include "project/shadows.cl"

#define TILE 16
#define VIEWS (GROUP / BINS)
#define QUADS (SLICES / 4)

DEVICE float value_in(Scan scan, GLOBAL const float* projections, int view, int row, int column) {
    return row < scan.rows ? projections[row_start(scan, view, row) + column] : 0.0f;
}

KERNEL GROUP_SIZE(GROUP, 1, 1) void transpose_staged(GLOBAL const float* RESTRICT projections,
                                                     GLOBAL const Pose* RESTRICT poses,
                                                     GLOBAL const float* RESTRICT places, Scan scan,
                                                     index_t first_task,
                                                     GLOBAL float* RESTRICT volume) {
    LOCAL Taps taps_in[GROUP];
    LOCAL float4 rays[GROUP]; // the miss, and the length of a step
    LOCAL float4 values[QUADS][GROUP];

    const Box tile = box_of_task(scan, first_task + group_id(0), TILE, SLICES);
    const int own = local_id(0);
    const float x = (float)LESSER(own % TILE, count_of(tile.x) - 1);
    const float y = (float)LESSER(own / TILE, count_of(tile.y) - 1);
    const float corner_x = end_of(tile.x, 0, 0.0f, scan.width);
    const float corner_y = end_of(tile.y, 0, 0.0f, scan.height);

    float4 sums[QUADS];
    UNROLL
    for (int quad = 0; quad < QUADS; ++quad) {
        sums[quad] = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    }
    for (int first = 0; first < scan.views; first += VIEWS) {
        if (first % GROUP == 0 && first + own < scan.views) {
            taps_in[own] = taps_under(scan, pose_of(scan, poses, first + own), tile);
        }
        local_barrier();

        const int view = first + own / BINS;
        if (view < scan.views) {
            const int wanted = taps_in[view % GROUP].lowest + own % BINS;
            const int column = LESSER(wanted, scan.columns - 1);
            const Ray ray = ray_of(scan, pose_of(scan, poses, view), places, column, 0.0f);
            const Miss miss = miss_of(scan, ray, tile);
            rays[own] = make_float4(miss.per_x, miss.per_y, miss.at_corner,
                                    wanted == column ? LENGTH_OF(ray) : 0.0f);
            UNROLL
            for (int quad = 0; quad < QUADS; ++quad) {
                const int row = tile.z.x + 4 * quad;
                values[quad][own] = make_float4(value_in(scan, projections, view, row, column),
                                                value_in(scan, projections, view, row + 1, column),
                                                value_in(scan, projections, view, row + 2, column),
                                                value_in(scan, projections, view, row + 3, column));
            }
        }
        local_barrier();

        for (int i = 0; i < LESSER(scan.views - first, VIEWS); ++i) {
            const Taps taps = taps_in[(first + i) % GROUP];
            const int start = i * BINS - taps.lowest +
                              first_column(scan, pose_of(scan, poses, first + i), taps,
                                           corner_x + x, corner_y + y);
            for (int bin = start; bin < start + taps.taps; ++bin) {
                const float4 ray = rays[bin];
                const float weight = ray.w * HAT(ray.z + x * ray.x + y * ray.y);
                UNROLL
                for (int quad = 0; quad < QUADS; ++quad) {
                    sums[quad] += weight * values[quad][bin];
                }
            }
        }
        local_barrier();
    }

    UNROLL
    for (int quad = 0; quad < QUADS; ++quad) {
        store_voxel(scan, tile, own % TILE, own / TILE, 4 * quad, sums[quad].x, volume);
        store_voxel(scan, tile, own % TILE, own / TILE, 4 * quad + 1, sums[quad].y, volume);
        store_voxel(scan, tile, own % TILE, own / TILE, 4 * quad + 2, sums[quad].z, volume);
        store_voxel(scan, tile, own % TILE, own / TILE, 4 * quad + 3, sums[quad].w, volume);
    }
}
