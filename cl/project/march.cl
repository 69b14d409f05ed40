// The forward projection on a GPU. SPLIT neighbouring work-items share a ray and take its planes in
// turn. A wavefront thus reads a compact patch of voxels whichever axis its rays follow, and a
// single view still has enough work-items. Rows vary slowest, which keeps the slices that they
// cross in the cache. In a PLANAR scan one ray serves SLICES rows.

#include "project/rays.cl"

#define GROUP 256
#if PLANAR
#define ROWS SLICES
#else
#define ROWS 1
#endif

// The two voxels on either side of a position. Those outside the volume have no weight.
typedef struct {
    int low;
    int high;
    float low_weight;
    float high_weight;
} Pair;

DEVICE Pair pair_at(float position, int size) {
    // Half of an even size goes in before the rounding, and the rest as an integer.
    const float shifted = position + (size % 2 == 0 ? 0.5f : 0.0f);
    const float whole = floor(shifted);
    const int low = (int)whole + (size - 1) / 2;
    const Pair pair = {CLAMPED(low, 0, size - 1), CLAMPED(low + 1, 0, size - 1),
                       low >= 0 && low < size ? 1.0f - (shifted - whole) : 0.0f,
                       low >= -1 && low < size - 1 ? shifted - whole : 0.0f};
    return pair;
}

DEVICE float between(Pair pair, GLOBAL const float* line, int stride) {
    return pair.low_weight * line[(index_t)pair.low * stride] +
           pair.high_weight * line[(index_t)pair.high * stride];
}

DEVICE int2 planes_inside(int2 planes, float position, float slope, float middle, int size) {
    return planes_between(planes, position - middle * slope, slope, -MIDDLE(size) - 1.0f,
                          MIDDLE(size) + 1.0f);
}

DEVICE void sum_planes(Scan scan, Ray ray, int part, int rows, GLOBAL const float* volume,
                       float* sums) {
    const index_t slice_size = (index_t)scan.width * scan.height;
    const index_t plane_stride = OF_MAJOR(ray, (index_t)1, (index_t)scan.width, slice_size);
    const index_t v_stride = OF_V(ray, (index_t)scan.width, slice_size);
    const int u_stride = OF_U(ray, 1, scan.width);
    const int u_size = OF_U(ray, scan.width, scan.height);
    const int v_size = OF_V(ray, scan.height, scan.depth);

    int2 planes = make_int2(0, OF_MAJOR(ray, scan.width, scan.height, scan.depth));
    const float middle = MIDDLE(planes.y);
    planes = planes_inside(planes, ray.u, ray.u_slope, middle, u_size);
    if (!PLANAR) {
        planes = planes_inside(planes, ray.v, ray.v_slope, middle, v_size);
    }
    for (int plane = planes.x / SPLIT * SPLIT + part; plane < planes.y; plane += SPLIT) {
        const Pair u = pair_at(fma((float)plane - middle, ray.u_slope, ray.u), u_size);
        GLOBAL const float* voxels = volume + plane * plane_stride;
        if (PLANAR) {
            UNROLL
            for (int row = 0; row < ROWS; ++row) {
                sums[row] += row < rows ? between(u, voxels + row * v_stride, u_stride) : 0.0f;
            }
        } else {
            const Pair v = pair_at(fma((float)plane - middle, ray.v_slope, ray.v), v_size);
            sums[0] += v.low_weight * between(u, voxels + v.low * v_stride, u_stride) +
                       v.high_weight * between(u, voxels + v.high * v_stride, u_stride);
        }
    }
}

KERNEL GROUP_SIZE(GROUP, 1, 1) void project_march(GLOBAL const float* RESTRICT volume,
                                                  GLOBAL const Pose* RESTRICT poses,
                                                  GLOBAL const float* RESTRICT places, Scan scan,
                                                  index_t first_task,
                                                  GLOBAL float* RESTRICT projections) {
    LOCAL float parts[ROWS][GROUP];

    const index_t index = ((first_task + group_id(0)) * GROUP + local_id(0)) / SPLIT;
    const int part = local_id(0) % SPLIT;
    const int column = (int)(index % scan.columns);
    const int view = (int)(index / scan.columns % scan.views);
    const int first_row = (int)(index / scan.columns / scan.views) * ROWS;
    const int rows = LESSER(scan.rows - first_row, ROWS);
    const Ray ray = ray_of(scan, pose_of(scan, poses, view), places, column,
                           PLANAR ? 0.0f : (float)first_row - scan.center_row);

    float sums[ROWS] = {0.0f};
    if (rows > 0) {
        sum_planes(scan, ray, part, rows, volume + line_start(scan, 0, PLANAR ? first_row : 0),
                   sums);
    }
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
        parts[row][local_id(0)] = sums[row];
    }
    local_barrier();

    for (int row = part; row < rows; row += SPLIT) {
        float sum = 0.0f;
        UNROLL
        for (int other = 0; other < SPLIT; ++other) {
            sum += parts[row][local_id(0) - part + other];
        }
        projections[row_start(scan, view, first_row + row) + column] = sum * LENGTH_OF(ray);
    }
}
