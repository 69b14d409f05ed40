// The two chores that boundaries cause, for any device.
//
// Defines: those of pass.cl, LANES, GROUP, and TILE_X for the samples that a work-group folds.

#include "prelude/lanes.cl"
#include "wavelet/pass.cl"

#define STEP (LANES / COMPONENTS > 0 ? LANES / COMPONENTS : 1)

// Mirroring repeats the signal in images, numbered from 0 for the signal itself. These are the
// first and the last image that the extended axis reaches.
DEVICE int2 images_of(const Axis* axis) {
    const int length = axis->output_length;
    return make_int2(-((axis->input_origin + length - 1) / length),
                     (axis->input_length - axis->input_origin - 1) / length);
}

// Where an image of `position` lies on the extended axis, or -1.
DEVICE int image_index(const Axis* axis, int image, int position) {
    const int length = axis->output_length;
    const int index =
        axis->input_origin + image * length + (image % 2 == 0 ? position : length - 1 - position);
    return index < axis->input_length ? index : -1;
}

// The sum of all images of `count` floats, from component place.w of the sample at `place` on.
DEVICE floatv sum_images(Arrays arrays, const Pass* pass, int2 z_images, int2 y_images,
                         int2 x_images, int4 place, int count) {
    floatv sum = 0.0f;
    for (int i = z_images.x; i <= z_images.y; ++i) {
        const int z = image_index(&pass->z, i, place.z);
        for (int j = y_images.x; z >= 0 && j <= y_images.y; ++j) {
            const int y = image_index(&pass->y, j, place.y);
            for (int k = x_images.x; y >= 0 && k <= x_images.y; ++k) {
                const int x = image_index(&pass->x, k, place.x);
                if (x >= 0) {
                    GLOBAL const sample* source = band_row(arrays, pass, z, y, 0, 0, 0) + x;
                    sum += load_first_lanes((GLOBAL const float*)source + place.w, count);
                }
            }
        }
    }
    return sum;
}

// The transpose of mirroring: adds to each sample its images in an extended signal, which takes the
// place of the approximation. A work-group takes a stretch of one row.
KERNEL GROUP_SIZE(GROUP, 1, 1) void wavelet_fold(GLOBAL sample* signal,
                                                 GLOBAL sample* approximation,
                                                 GLOBAL sample* details,
                                                 GLOBAL const index_t* starts, Pass pass) {
    const Arrays arrays = arrays_of_batch(starts, signal, approximation, details);
    const int4 tile = tile_corner(&pass, TILE_X);
    const int2 z_images = images_of(&pass.z);
    const int2 y_images = images_of(&pass.y);
    const int2 x_images = images_of(&pass.x);
    // Samples in this range have no image along x, and so go in whole vectors.
    const int plain_first = pass.x.input_origin;
    const int plain_stop = 2 * pass.x.output_length + pass.x.input_origin - pass.x.input_length;

    GLOBAL float* row = (GLOBAL float*)(signal_row(arrays, &pass, tile.z, tile.y) + tile.x);
    const int floats = min(TILE_X, pass.x.output_length - tile.x) * COMPONENTS;
    for (int first = local_id(0) * LANES; first < floats; first += GROUP * LANES) {
        const int x = tile.x + first / COMPONENTS;
        if (x >= plain_first && x + STEP <= plain_stop) {
            const int4 place = make_int4(x, tile.y, tile.z, first % COMPONENTS);
            store_lanes(
                sum_images(arrays, &pass, z_images, y_images, make_int2(0, 0), place, LANES),
                row + first);
            continue;
        }
        for (int i = first; i < min(first + LANES, floats); ++i) {
            const int4 place = make_int4(tile.x + i / COMPONENTS, tile.y, tile.z, i % COMPONENTS);
            store_first_lanes(sum_images(arrays, &pass, z_images, y_images, x_images, place, 1),
                              row + i, 1);
        }
    }
}

// Zeroes the padding between bands. `runs` holds the first and the stop index of each stretch, and
// `sharers` neighbouring work-items share one.
KERNEL void wavelet_clear(GLOBAL sample* coefficients, GLOBAL const index_t* runs, int run_count,
                          int sharers) {
    const int run = global_id(0) / sharers;
    if (run < run_count) {
        const index_t stop = runs[2 * run + 1];
        for (index_t i = runs[2 * run] + global_id(0) % sharers; i < stop; i += sharers) {
            coefficients[i] = ZERO_SAMPLE;
        }
    }
}
