// What both schedules of the gridding share. The grid is (coil group, z, y, x, COILS), and is cut
// into bins. A task takes some points of one bin and works on its tile: the bin, and the cells
// beyond it that the points' windows reach. src/operators/nufft/bins.hpp prepares the tables.

#include "gridding/window.cl"

#define TILE_CELLS (TILE_X * TILE_Y * TILE_Z)
#define TILE_SIZE (TILE_CELLS * COILS)
#define WIDTH_Y (RANK > 1 ? WIDTH : 1)
#define WIDTH_Z (RANK > 2 ? WIDTH : 1)

typedef struct {
    int x, y, z;           // The tile's first cell in the grid.
    int first, stop;       // Its points.
    int first_part, parts; // The spare tiles that hold the rest of a dense bin.
} Task;

typedef struct {
    int sample;
    int position[RANK]; // Of the window in the tile, x first, in fixed point.
} Point;

DEVICE int first_cell(int position) { return position >> FRACTION_BITS; }

// The position within a cell, from -1 to 1.
DEVICE float cell_offset(int position) {
    return (float)(position & ((1 << FRACTION_BITS) - 1)) * (2.0f / (1 << FRACTION_BITS)) - 1.0f;
}

// Only a tile that is longer than a tiny grid wraps round more than once.
DEVICE int wrapped(int cell, int size) {
    while (cell >= size) {
        cell -= size;
    }
    return cell;
}

// The first cell of the grid's row that holds a row of the tile.
DEVICE index_t grid_row(Task task, int4 grid_size, int coil_group, int tile_row) {
    const int z = wrapped(task.z + tile_row / TILE_Y, grid_size.z);
    const int y = wrapped(task.y + tile_row % TILE_Y, grid_size.y);
    return (((index_t)coil_group * grid_size.z + z) * grid_size.y + y) * grid_size.x;
}

// The last coil group may be only partly filled.
DEVICE int coils_in_group(int coil_count, int coil_group) {
    const int left = coil_count - coil_group * COILS;
    return left < COILS ? left : COILS;
}

DEVICE index_t spare_tile(int part, int coil_group) {
    return ((index_t)part * group_count(1) + coil_group) * TILE_SIZE;
}
