// Gridding on a GPU: one work-group takes a task, with its tile in local memory.

#include "gridding/tiles.cl"

// Where element `index` of a tile, counted with coils innermost, lies in the grid.
DEVICE index_t grid_element(Task task, int4 grid_size, int index) {
    const int cell = index / COILS;
    return (grid_row(task, grid_size, group_id(1), cell / TILE_X) +
            wrapped(task.x + cell % TILE_X, grid_size.x)) *
               COILS +
           index % COILS;
}

DEVICE int tile_stride(int axis) { return axis == 0 ? 1 : axis == 1 ? TILE_X : TILE_X * TILE_Y; }

DEVICE float2 plane_sum(LOCAL_POINTER const float2* plane, const float* x_taps,
                        const float* y_taps) {
    float2 sum = make_float2(0.0f, 0.0f);
    UNROLL
    for (int y = 0; y < WIDTH_Y; ++y) {
        float2 row = x_taps[0] * plane[y * TILE_X];
        UNROLL
        for (int x = 1; x < WIDTH; ++x) {
            row = row + x_taps[x] * plane[y * TILE_X + x];
        }
        sum = sum + y_taps[y] * row;
    }
    return sum;
}

// One work-item for each point, whose weights stay in registers for all coils. Coils are outermost
// in the tile, so that neighbouring points read neighbouring banks.
KERNEL GROUP_SIZE(GROUP, 1, 1) void interpolate_groups(
    GLOBAL const Task* tasks, GLOBAL const Point* points, GLOBAL const float* polynomials,
    GLOBAL const float2* grid, int4 grid_size, GLOBAL const float* weights, int weighted,
    GLOBAL float2* samples, index_t sample_count, int coil_count) {
    LOCAL float2 tile[TILE_SIZE];
    const Task task = tasks[group_id(0)];
    const int coils = coils_in_group(coil_count, group_id(1));
    for (int i = local_id(0); i < TILE_SIZE; i += GROUP) {
        tile[i % COILS * TILE_CELLS + i / COILS] = grid[grid_element(task, grid_size, i)];
    }
    local_barrier();

    for (int index = task.first + local_id(0); index < task.stop; index += GROUP) {
        const Point point = points[index];
        int corner = 0;
        float offsets[3] = {0.0f, 0.0f, 0.0f};
        UNROLL
        for (int axis = 0; axis < RANK; ++axis) {
            corner += first_cell(point.position[axis]) * tile_stride(axis);
            offsets[axis] = cell_offset(point.position[axis]);
        }
        float x_taps[WIDTH];
        float y_taps[WIDTH];
        UNROLL
        for (int tap = 0; tap < WIDTH; ++tap) {
            x_taps[tap] = window_taps(polynomials, tap, offsets[0]);
            y_taps[tap] = RANK > 1 ? window_taps(polynomials, tap, offsets[1]) : 1.0f;
        }
        const float weight = weighted ? weights[point.sample] : 1.0f;
        for (int coil = 0; coil < coils; ++coil) {
            float2 sum = make_float2(0.0f, 0.0f);
            for (int z = 0; z < WIDTH_Z; ++z) {
                const float z_tap = RANK > 2 ? window_taps(polynomials, z, offsets[2]) : 1.0f;
                sum =
                    sum + z_tap * plane_sum(tile + coil * TILE_CELLS + corner + z * tile_stride(2),
                                            x_taps, y_taps);
            }
            samples[(group_id(1) * COILS + coil) * sample_count + point.sample] = weight * sum;
        }
    }
}

// A batch of points, ready to be spread. Along each axis a footprint has exactly one cell with
// each remainder modulo WIDTH, and that remainder indexes its weight and its place in the tile.
typedef struct {
    float2 values[STAGE][COILS];
    float taps[STAGE][RANK][WIDTH];
    int places[STAGE][RANK][WIDTH];
} Stage;

DEVICE void stage_footprints(GLOBAL const Point* points, int count, GLOBAL const float* polynomials,
                             LOCAL_POINTER Stage* stage) {
    for (int item = local_id(0); item < count * RANK * WIDTH; item += GROUP) {
        const int tap = item % WIDTH;
        const int axis = item / WIDTH % RANK;
        const int point = item / (WIDTH * RANK);
        const int position = points[point].position[axis];
        const int cell = first_cell(position) + tap;
        stage->taps[point][axis][cell % WIDTH] =
            window_taps(polynomials, tap, cell_offset(position));
        stage->places[point][axis][cell % WIDTH] = cell * tile_stride(axis) * COILS;
    }
}

// A work-item owns the cells of one coil that have its remainders (Romein, ICS 2012). So every
// point gives each work-item one update, and no atomic or barrier is needed between points.
DEVICE void spread_stage(LOCAL_POINTER const Stage* stage, int count, LOCAL_POINTER float2* tile) {
    for (int item = local_id(0); item < COILS * WIDTH * WIDTH_Y * WIDTH_Z; item += GROUP) {
        const int coil = item % COILS;
        const int remainders[3] = {item / COILS % WIDTH, item / (COILS * WIDTH) % WIDTH,
                                   item / (COILS * WIDTH * WIDTH)};
        for (int point = 0; point < count; ++point) {
            float weight = 1.0f;
            int place = coil;
            UNROLL
            for (int axis = 0; axis < RANK; ++axis) {
                weight *= stage->taps[point][axis][remainders[axis]];
                place += stage->places[point][axis][remainders[axis]];
            }
            tile[place] = tile[place] + weight * stage->values[point][coil];
        }
    }
}

// If the tile is longer than the grid, the first of the cells that coincide stands for them all.
DEVICE void add_to_grid(Task task, int4 grid_size, LOCAL_POINTER const float2* tile, int index,
                        GLOBAL float2* grid) {
    const int first_x = index / COILS % TILE_X;
    const int first_y = index / (COILS * TILE_X) % TILE_Y;
    const int first_z = index / (COILS * TILE_X * TILE_Y);
    if (first_x >= grid_size.x || first_y >= grid_size.y || first_z >= grid_size.z) {
        return;
    }
    const index_t element = grid_element(task, grid_size, index);
    float2 sum = grid[element];
    for (int z = first_z; z < TILE_Z; z += grid_size.z) {
        for (int y = first_y; y < TILE_Y; y += grid_size.y) {
            for (int x = first_x; x < TILE_X; x += grid_size.x) {
                sum = sum + tile[((z * TILE_Y + y) * TILE_X + x) * COILS + index % COILS];
            }
        }
    }
    grid[element] = sum;
}

// Tasks with `first_spare` of -1 add to the grid, and the others fill spare tiles from that one on.
KERNEL GROUP_SIZE(GROUP, 1,
                  1) void spread_groups(GLOBAL const Task* tasks, GLOBAL const Point* points,
                                        GLOBAL const float* polynomials, GLOBAL float2* grid,
                                        int4 grid_size, GLOBAL const float* weights, int weighted,
                                        GLOBAL const float2* samples, index_t sample_count,
                                        int coil_count, GLOBAL float2* spare_tiles,
                                        int first_spare) {
    LOCAL float2 tile[TILE_SIZE];
    LOCAL Stage stage;
    const Task task = tasks[group_id(0)];
    const int coils = coils_in_group(coil_count, group_id(1));
    for (int i = local_id(0); i < TILE_SIZE; i += GROUP) {
        tile[i] = make_float2(0.0f, 0.0f);
    }

    for (int first = task.first; first < task.stop; first += STAGE) {
        const int count = task.stop - first < STAGE ? task.stop - first : STAGE;
        stage_footprints(points + first, count, polynomials, &stage);
        for (int item = local_id(0); item < STAGE * COILS; item += GROUP) {
            const int point = item % STAGE;
            const int coil = item / STAGE;
            float2 value = make_float2(0.0f, 0.0f);
            if (point < count && coil < coils) {
                const int sample = points[first + point].sample;
                value = (weighted ? weights[sample] : 1.0f) *
                        samples[(group_id(1) * COILS + coil) * sample_count + sample];
            }
            stage.values[point][coil] = value;
        }
        local_barrier();
        spread_stage(&stage, count, tile);
        local_barrier();
    }

    for (int i = local_id(0); i < TILE_SIZE; i += GROUP) {
        float2 sum = tile[i];
        for (int part = task.first_part; part < task.first_part + task.parts; ++part) {
            sum = sum + spare_tiles[spare_tile(part, group_id(1)) + i];
        }
        tile[i] = sum;
    }
    local_barrier();
    for (int i = local_id(0); i < TILE_SIZE; i += GROUP) {
        if (first_spare >= 0) {
            spare_tiles[spare_tile(first_spare + group_id(0), group_id(1)) + i] = tile[i];
        } else {
            add_to_grid(task, grid_size, tile, i, grid);
        }
    }
}
