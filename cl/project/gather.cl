// The transpose of a three-dimensional scan on a GPU. A work-item owns a short pillar of voxels
// along z. In each view it finds the few rays that can pass within one voxel, and works out again
// the weights that the forward projection gave them.

#include "project/march.cl"
#include "project/shadows.cl"

#define TILE 16

#if UPRIGHT

// The rays of one detector column form an upright sheet, which has one weight along u for the whole
// pillar, and whose heights there rise evenly with the row.
DEVICE void add_view(Scan scan, GLOBAL const Pose* pose, GLOBAL const float* places,
                     GLOBAL const float* frame, Vector foot, float* sums) {
    const float depth = AFFINE(pose->column_depth, foot.x, foot.y, 0.0f);
    const float place = COLUMN_AT(scan, AFFINE(pose->column, foot.x, foot.y, 0.0f) / depth);
    const float reach = pose->reach / depth;
    const int2 columns = indices_between(place - reach, place + reach, scan.columns);
    for (int column = columns.x; column < columns.y; ++column) {
        const Ray ray = ray_of(scan, pose, places, column, 0.0f);
        const float plane = ray.along_x ? foot.x : foot.y;
        const float weight = HAT(fma(plane, ray.u_slope, ray.u) - OF_U(ray, foot.x, foot.y));
        const float height = fma(plane, ray.v_slope, ray.v) - foot.z;
        const float rise = fma(plane, ray.v_slope_per_row, ray.v_per_row);
        const float rows_per_voxel = 1.0f / rise;
        UNROLL
        for (int z = 0; z < PILLAR; ++z) {
            const float level = scan.center_row + ((float)z - height) * rows_per_voxel;
            const int2 rows = indices_between(level - fabs(rows_per_voxel),
                                              level + fabs(rows_per_voxel), scan.rows);
            for (int row = rows.x; row < rows.y; ++row) {
                const float up = (float)row - scan.center_row;
                const float step = step_length(ray.level_step,
                                               ray.v_slope + up * ray.v_slope_per_row, ray.v_voxel);
                sums[z] += weight * HAT(fma(up, rise, height - (float)z)) * step *
                           frame[(index_t)row * scan.columns + column];
            }
        }
    }
}

#else

// A ray meets a voxel if it crosses a square about it, normal to the ray's major axis. This is the
// range of top / bottom over the squares of the `possible` axes, which are marked by ones.
DEVICE float2 range_about(float4 top, float4 bottom, Vector voxel, Vector possible, float* depth) {
    const float below = AFFINE(bottom, voxel.x, voxel.y, voxel.z);
    const float ratio = AFFINE(top, voxel.x, voxel.y, voxel.z) / below;
    const float x = fabs(top.x - ratio * bottom.x);
    const float y = fabs(top.y - ratio * bottom.y);
    const float z = fabs(top.z - ratio * bottom.z);
    *depth = below - fabs(bottom.x) - fabs(bottom.y) - fabs(bottom.z);
    const float reach =
        fmax(possible.x * (y + z), fmax(possible.y * (x + z), possible.z * (x + y))) / *depth;
    return make_float2(ratio - reach, ratio + reach);
}

// Those rays are within a voxel of the heading from the source to the voxel's middle.
DEVICE Shadow shadow_of_voxel(GLOBAL const Pose* pose, Vector voxel) {
    const float depth = AFFINE(pose->column_depth, voxel.x, voxel.y, voxel.z);
    const float across = AFFINE(pose->column, voxel.x, voxel.y, voxel.z) / depth;
    const float up = AFFINE(pose->row, voxel.x, voxel.y, voxel.z) /
                     AFFINE(pose->row_depth, voxel.x, voxel.y, voxel.z);
    const float dx = fabs(FIELD(pose->heading, x));
    const float dy = fabs(FIELD(pose->heading, y));
    const float dz = fabs(FIELD(pose->heading, z));
    const float least = 0.99999f * fmax(dx, fmax(dy, dz)) - 2.0f / depth;
    const Vector possible = {(float)(dx >= least), (float)(dy >= least), (float)(dz >= least)};

    Shadow shadow;
    shadow.up = range_about(pose->row, pose->row_depth, voxel, possible, &shadow.nearest);
    shadow.across = range_about(pose->column, pose->column_depth, voxel, possible, &shadow.nearest);
    return shadow;
}

DEVICE void add_view(Scan scan, GLOBAL const Pose* pose, GLOBAL const float* places,
                     GLOBAL const float* frame, Vector voxel, float* sums) {
    const Pixels pixels = pixels_under(scan, shadow_of_voxel(pose, voxel));
    for (int row = pixels.rows.x; row < pixels.rows.y; ++row) {
        for (int column = pixels.columns.x; column < pixels.columns.y; ++column) {
            const Ray ray = ray_of(scan, pose, places, column, (float)row - scan.center_row);
            const float plane = OF_MAJOR(ray, voxel.x, voxel.y, voxel.z);
            sums[0] += HAT(fma(plane, ray.u_slope, ray.u) - OF_U(ray, voxel.x, voxel.y)) *
                       HAT(fma(plane, ray.v_slope, ray.v) - OF_V(ray, voxel.y, voxel.z)) *
                       LENGTH_OF(ray) * frame[(index_t)row * scan.columns + column];
        }
    }
}

#endif

KERNEL GROUP_SIZE(GROUP, 1, 1) void transpose_gather(GLOBAL const float* RESTRICT projections,
                                                     GLOBAL const Pose* RESTRICT poses,
                                                     GLOBAL const float* RESTRICT places, Scan scan,
                                                     index_t first_task,
                                                     GLOBAL float* RESTRICT volume) {
    const Box box = box_of_task(scan, first_task + group_id(0), TILE, PILLAR);
    const int x = local_id(0) % TILE;
    const int y = local_id(0) / TILE;
    const Vector foot = {end_of(box.x, 0, 0.0f, scan.width) + (float)x,
                         end_of(box.y, 0, 0.0f, scan.height) + (float)y,
                         end_of(box.z, 0, 0.0f, scan.depth)};
    const int views = x < count_of(box.x) && y < count_of(box.y) ? scan.views : 0;

    float sums[PILLAR] = {0.0f};
    for (int view = 0; view < views; ++view) {
        add_view(scan, pose_of(scan, poses, view), places, projections + row_start(scan, view, 0),
                 foot, sums);
    }
    UNROLL
    for (int z = 0; z < PILLAR; ++z) {
        store_voxel(scan, box, x, y, z, sums[z], volume);
    }
}
