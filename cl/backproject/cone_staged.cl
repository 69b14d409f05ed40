// The GPU schedule. A work-group owns a tile. It stages the tile's shadows in as many views as fit
// BINS floats of local memory, zeros beyond the detector included, so that global reads are
// coalesced and the inner loop checks no bounds. Each work-item keeps a column of SLICES voxels in
// registers.

#include "backproject/cone.cl"

KERNEL GROUP_SIZE(TILE_X* TILE_Y, 1, 1) void cone_staged(GLOBAL const float* RESTRICT projections,
                                                         GLOBAL const float4* RESTRICT planes,
                                                         GLOBAL const int* RESTRICT ids, Slab slab,
                                                         index_t first_task,
                                                         GLOBAL float* RESTRICT volume) {
    LOCAL float bins[BINS];
    LOCAL float2 starts[VIEWS]; // the column and row of the first bin

    const Tile tile = tile_of_task(slab, first_task + group_id(0));
    const int x = tile.x + local_id(0) % TILE_X;
    const int y = tile.y + local_id(0) / TILE_X;
    const int views = touches_circle(slab, tile.x, tile.y, TILE_X, TILE_Y) ? slab.views : 0;

    const int area = slab.bins_x * slab.bins_y;
    const int staged = min(BINS / area, VIEWS);
    const float rows_per_bin = 1.0f / (float)slab.bins_x; // since GPUs divide integers slowly

    float sums[SLICES] = {0.0f};
    for (int first = 0; first < views; first += staged) {
        const int count = min(views - first, staged);
        for (int i = 0; i < count; ++i) {
            const Landing middle =
                land(slab, load_view(planes, ids[first + i]), (float)tile.x + 0.5f * (TILE_X - 1),
                     (float)tile.y + 0.5f * (TILE_Y - 1), (float)tile.slice + 0.5f * (SLICES - 1));
            const float2 start = make_float2(floor(middle.column - 0.5f * (float)(slab.bins_x - 2)),
                                             floor(middle.row - 0.5f * (float)(slab.bins_y - 2)));
            if (local_id(0) == 0) {
                starts[i] = start;
            }
            for (int bin = local_id(0); bin < area; bin += TILE_X * TILE_Y) {
                const int row = (int)(((float)bin + 0.5f) * rows_per_bin);
                bins[i * area + bin] =
                    sample_at(slab, projections, first + i, (int)start.x + bin - row * slab.bins_x,
                              (int)start.y + row);
            }
        }
        local_barrier();

        for (int i = 0; i < count; ++i) {
            const View view = load_view(planes, ids[first + i]);
            const float2 start = starts[i];
            const Landing base = land(slab, view, (float)x, (float)y, (float)tile.slice);
            UNROLL
            for (int slice = 0; slice < SLICES; ++slice) {
                const Landing at =
                    UPRIGHT ? base
                            : land(slab, view, (float)x, (float)y, (float)(tile.slice + slice));
                const float column = at.column - start.x;
                const float row = at.row - start.y + (UPRIGHT ? (float)slice * at.row_step : 0.0f);
                LOCAL_POINTER const float* bin =
                    bins + (i * area + (int)column) + (int)row * slab.bins_x;
                sums[slice] = add_bilinear(
                    sums[slice],
                    make_float4(bin[0], bin[1], bin[slab.bins_x], bin[slab.bins_x + 1]),
                    column - (float)(int)column, row - (float)(int)row, at.weight);
            }
        }
        local_barrier();
    }

    UNROLL
    for (int slice = 0; slice < SLICES; ++slice) {
        store_voxel(slab, x, y, tile.slice + slice, sums[slice], volume);
    }
}
