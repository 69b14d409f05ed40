// What comes between the passes of a long transform. The weights are the same for all outer and
// inner indices, and a `sign` of -1 conjugates them.

#include "core/complex.cl"
#include "core/complex_lanes.cl"
#include "prelude/prefetch.cl"

DEVICE float2 weighted(float2 value, float2 weight, float sign) {
    return complex_product(value, make_float2(weight.x, sign * weight.y));
}

DEVICE void store_weighted(complexv value, GLOBAL const float2* weights, float sign,
                           GLOBAL float2* destination, int count) {
    const complexv weight = load_complex_lanes((GLOBAL const float*)weights, count);
    store_complex_lanes(
        add_product(real_lanes(-0.0f), value, make_complexv(weight.re, sign * weight.im)),
        (GLOBAL float*)destination, count);
}

DEVICE int lanes_from(index_t first, index_t stop) {
    return first >= stop ? 0 : stop - first < LANES ? (int)(stop - first) : LANES;
}

// From (outer, rows, columns, inner) to (outer, columns, rows, inner), with weights that are
// (columns, rows). A work-item owns LANES rows of LANES columns.
KERNEL void transpose_weighted(GLOBAL const float2* RESTRICT source,
                               GLOBAL const float2* RESTRICT weights, float sign, index_t outer,
                               int rows, int columns, index_t inner,
                               GLOBAL float2* RESTRICT destination) {
    const int across = (columns + LANES - 1) / LANES;
    const int down = (rows + LANES - 1) / LANES;
    const index_t matrix = global_id(0) / down / across;
    if (matrix >= outer) {
        return;
    }
    const index_t row = global_id(0) % down * LANES;
    const index_t column = global_id(0) / down % across * LANES;
    const int height = lanes_from(row, rows);
    const int width = lanes_from(column, columns);
    source += ((matrix * rows + row) * columns + column) * inner;
    destination += ((matrix * columns + column) * rows + row) * inner;
    weights += column * rows + row;

#if LANES > 1
    if (inner == 1) {
        floatv re[LANES];
        floatv im[LANES];
        for (int y = 0; y < LANES; ++y, source += columns) {
            // The next work-item's square lies below this one.
            prefetch_line(source + (index_t)LANES * columns);
            prefetch_line(source + (index_t)LANES * columns + LANES / 2);
            const complexv value =
                load_complex_lanes((GLOBAL const float*)source, y < height ? width : 0);
            re[y] = value.re;
            im[y] = value.im;
        }
        transpose_lanes(re);
        transpose_lanes(im);
        for (int x = 0; x < width; ++x, weights += rows, destination += rows) {
            prefetch_line(destination + LANES);
            prefetch_line(destination + 3 * LANES / 2);
            store_weighted(make_complexv(re[x], im[x]), weights, sign, destination, height);
        }
        return;
    }
#endif
    for (index_t x = 0; x < width; ++x) {
        for (index_t y = 0; y < height; ++y) {
            for (index_t i = 0; i < inner; ++i) {
                destination[(x * rows + y) * inner + i] =
                    weighted(source[(y * columns + x) * inner + i], weights[x * rows + y], sign);
            }
        }
    }
}

// From (outer, from, inner) to (outer, to, inner), cropped or padded with zeros. The source may be
// the destination. A work-item owns LANES neighbours.
KERNEL void copy_weighted(GLOBAL const float2* source, GLOBAL const float2* weights, float sign,
                          index_t outer, index_t from, index_t to, index_t inner,
                          GLOBAL float2* destination) {
    const int pieces = (int)((to * inner + LANES - 1) / LANES);
    const index_t line = global_id(0) / pieces;
    if (line >= outer) {
        return;
    }
    const index_t first = (index_t)(global_id(0) % pieces) * LANES;
    const int count = lanes_from(first, to * inner);
    const int given = lanes_from(first, (from < to ? from : to) * inner);
    source += line * from * inner + first;
    destination += line * to * inner + first;

    if (inner == 1) {
        store_weighted(load_complex_lanes((GLOBAL const float*)source, given), weights + first,
                       sign, destination, given);
    } else {
        weights += first / inner;
        for (index_t i = 0, within = first % inner; i < given; ++i) {
            destination[i] = weighted(source[i], *weights, sign);
            within = within + 1 < inner ? within + 1 : 0;
            weights += within == 0;
        }
    }
    for (int i = given; i < count; ++i) {
        destination[i] = make_float2(0.0f, 0.0f);
    }
}
