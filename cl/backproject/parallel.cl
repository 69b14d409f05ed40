// Parallel-beam back-projection: what its schedules share.
//
// Filtered projections are (view, slice, column) and the volume is (slice, y, x). A task is a tile
// of TILE_X x TILE_Y pixels in SLICES slices, summed over all views. Every slice of a pixel lands
// on the same column, so one position serves them all.

typedef struct {
    int width; // of the region, in pixels
    int height;
    int slices;
    int views;
    int columns;    // of a filtered row
    float origin_x; // pixel (0, 0), in pixels from the axis
    float origin_y;
    float center;           // the column of the axis
    float inverse_radius_x; // of the scanned circle, per pixel
    float inverse_radius_y;
} Slab;

typedef struct {
    int x;
    int y;
    int slice;
} Tile;

// Tiles vary fastest, so that neighbouring tasks read the same rows.
DEVICE Tile tile_of_task(Slab slab, index_t task) {
    const int across = (slab.width + TILE_X - 1) / TILE_X;
    const int down = (slab.height + TILE_Y - 1) / TILE_Y;
    Tile tile;
    tile.x = (int)(task % across) * TILE_X;
    tile.y = (int)(task / across % down) * TILE_Y;
    tile.slice = (int)(task / across / down) * SLICES;
    return tile;
}

// The macros of this file serve scalars and vectors alike. Here x and y count from the axis.
#define SQUARE(value) ((value) * (value))
#define IS_SCANNED(slab, x, y)                                                                     \
    (SQUARE((x) * (slab).inverse_radius_x) + SQUARE((y) * (slab).inverse_radius_y) <= 1.0f)

// Whether any pixel of a rectangle lies in the scanned circle.
DEVICE int touches_circle(Slab slab, int x, int y, int width, int height) {
    const float left = slab.origin_x + (float)x;
    const float top = slab.origin_y + (float)y;
    const float right = left + (float)(width - 1);
    const float bottom = top + (float)(height - 1);
    const float nearest_x = left > 0.0f ? left : right < 0.0f ? right : 0.0f;
    const float nearest_y = top > 0.0f ? top : bottom < 0.0f ? bottom : 0.0f;
    return IS_SCANNED(slab, nearest_x, nearest_y);
}

DEVICE void store_voxel(Slab slab, int x, int y, int slice, float sum, GLOBAL float* volume) {
    if (x < slab.width && y < slab.height && slice < slab.slices) {
        volume[((index_t)slice * slab.height + y) * slab.width + x] =
            touches_circle(slab, x, y, 1, 1) ? sum : 0.0f;
    }
}

// A view's steps are the columns that a point moves for one pixel in x and in y.
#define COLUMN_OF(slab, x, y, step_x, step_y)                                                      \
    ((slab).center + ((slab).origin_x + (float)(x)) * (step_x) +                                   \
     ((slab).origin_y + (float)(y)) * (step_y))

// The lowest column of a rectangle, counted from that of its first pixel.
#define LOWEST_COLUMN(width, height, step_x, step_y)                                               \
    ((float)((width) - 1) * fmin(step_x, 0.0f) + (float)((height) - 1) * fmin(step_y, 0.0f))

#if NEAREST // the host has added one half to the center
#define ADD_SAMPLE(sum, left, right, fraction) ((sum) + (left))
#else
#define ADD_SAMPLE(sum, left, right, fraction)                                                     \
    ((sum) + (1.0f - (fraction)) * (left) + (fraction) * (right))
#endif
