// Any view in a brick, ray by ray. Vectors find the voxels and weights of LANES planes at a time.

#include "project/brick.cl"

// Returns the sum of a ray's samples or, if `transposed`, spreads `value` over them.
DEVICE float walk(Scan scan, Box box, const Ray* bundle, int lane, float* brick, float value,
                  const int transposed) {
    const Track track = track_of(scan, box, bundle, lane);
    const int along_z = int_lane_of(bundle->along_z, lane);
    const int v_size = count_of(along_z ? box.y : box.z);
    const int v_stride = along_z ? BRICK_ROW : 1;
    const float slope = lane_of(bundle->v_slope, lane);
    const float2 v = make_float2(
        fma(track.first_plane, slope, lane_of(bundle->v, lane)) -
            end_of(along_z ? box.y : box.z, 0, 0.0f, along_z ? scan.height : scan.depth),
        slope);
    const int2 planes = planes_between(track.planes, v.x, v.y, -1.0f, (float)v_size);

    float sum = 0.0f;
    for (int first = planes.x; first < planes.y; first += LANES) {
        floatv u_fraction;
        floatv v_fraction;
        int corners[LANES];
        store_lanes(PILLAR_AT(0, 0, 0) + MARGIN + (first + lane_indices()) * track.plane_stride +
                        voxels_below(track.u, first, track.u_size, &u_fraction) * track.u_stride +
                        voxels_below(v, first, v_size, &v_fraction) * v_stride,
                    corners);
        const float scale = transposed ? value : 1.0f;
        float weights[4][LANES];
        store_lanes(scale * (1.0f - u_fraction) * (1.0f - v_fraction), weights[0]);
        store_lanes(scale * (1.0f - u_fraction) * v_fraction, weights[1]);
        store_lanes(scale * u_fraction * (1.0f - v_fraction), weights[2]);
        store_lanes(scale * u_fraction * v_fraction, weights[3]);
        for (int i = 0; i < LESSER(planes.y - first, LANES); ++i) {
            float* near = brick + corners[i];
            float* far = near + track.u_stride;
            if (transposed) {
                near[0] += weights[0][i];
                near[v_stride] += weights[1][i];
                far[0] += weights[2][i];
                far[v_stride] += weights[3][i];
            } else {
                sum += weights[0][i] * near[0] + weights[1][i] * near[v_stride] +
                       weights[2][i] * far[0] + weights[3][i] * far[v_stride];
            }
        }
    }
    return sum;
}

// Adds the brick to some pixels of the frame `output`, or those of `input` to the brick.
DEVICE void trace(Scan scan, GLOBAL const Pose* pose, GLOBAL const float* places, Box box,
                  Pixels pixels, float* brick, GLOBAL const float* input, GLOBAL float* output,
                  const int transposed) {
    for (int row = pixels.rows.x; row < pixels.rows.y; ++row) {
        for (int first = pixels.columns.x; first < pixels.columns.y; first += LANES) {
            const Ray bundle = ray_of(scan, pose, places, first, (float)row - scan.center_row);
            const floatv steps = LENGTH_OF(bundle);
            for (int lane = 0; lane < LESSER(pixels.columns.y - first, LANES); ++lane) {
                const index_t pixel = (index_t)row * scan.columns + first + lane;
                const float step = lane_of(steps, lane);
                if (transposed) {
                    walk(scan, box, &bundle, lane, brick, step * input[pixel], 1);
                } else {
                    output[pixel] += step * walk(scan, box, &bundle, lane, brick, 0.0f, 0);
                }
            }
        }
    }
}
