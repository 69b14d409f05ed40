#include "ct/parallel_backprojector.hpp"

#include "ct/angles.hpp"
#include "runtime/planning.hpp"

#include <algorithm>

namespace reconcl::ct {
namespace {

struct Schedule {
    std::string name;
    Defines defines;
    std::size_t group = 1;
};

/// A voxel's sides, in detector columns.
struct VoxelSides {
    double x;
    double y;

    /// The most columns between two pixels of a rectangle, in any view.
    [[nodiscard]] double span(std::int64_t width, std::int64_t height) const {
        return std::hypot(static_cast<double>(width - 1) * x, static_cast<double>(height - 1) * y);
    }
};

/// A window holds the span, the fraction at which it starts, the right neighbour, and rounding.
constexpr double window_overhead = 2.05;

Defines tile_of(const Defines& tuning) {
    require(tuned_size(tuning, "SLICES") <= FilteredLayout::spare_rows &&
                tuning.at("SLICES") % 4 == 0,
            "back-projection: SLICES must be 4, 8, 12 or 16");
    Defines defines;
    for (const std::string name : {"TILE_X", "TILE_Y", "SLICES"}) {
        require(tuned_size(tuning, name) <= 128, "back-projection: {} must be at most 128", name);
        defines[name] = tuning.at(name);
    }
    return defines;
}

void require_whole_parts(const Defines& tile, std::int64_t x, std::int64_t y) {
    require(tile.at("TILE_X") % x == 0 && tile.at("TILE_Y") % y == 0,
            "back-projection: the tile must be a multiple of {} x {}", x, y);
}

std::optional<Schedule> lane_schedule(const Defines& tuning, VoxelSides voxel) {
    const std::int64_t lanes = tuning.at("LANES");
    require(lanes == 4 || lanes == 8 || lanes == 16, "back-projection: LANES must be 4, 8 or 16");
    const std::int64_t patch_x = lanes == 4 ? 2 : 4;
    if (voxel.span(patch_x, lanes / patch_x) + window_overhead > static_cast<double>(lanes)) {
        return std::nullopt;
    }
    Schedule schedule{"lanes", tile_of(tuning)};
    require_whole_parts(schedule.defines, patch_x, lanes / patch_x);
    schedule.defines.insert({{"LANES", lanes}, {"PATCH_X", patch_x}});
    return schedule;
}

std::optional<Schedule> staged_schedule(const Defines& tuning, VoxelSides voxel,
                                        const DeviceLimits& limits) {
    Schedule schedule{"staged", tile_of(tuning),
                      tuned_size(tuning, "GROUP_X") * tuned_size(tuning, "GROUP_Y")};
    require_whole_parts(schedule.defines, tuning.at("GROUP_X"), tuning.at("GROUP_Y"));
    const double span = voxel.span(tuning.at("TILE_X"), tuning.at("TILE_Y")) + window_overhead;
    if (span > 512) {
        return std::nullopt;
    }
    // Coarse steps let similar geometries share one program.
    const std::size_t bins = round_up(static_cast<std::size_t>(std::ceil(span)), 16);
    const std::size_t view_bytes = (bins * tuned_size(tuning, "SLICES") + 4) * sizeof(float);
    const std::size_t room = std::min<std::size_t>(limits.local_bytes, 49152) - 256;
    const std::size_t views = std::min(tuned_size(tuning, "VIEWS"), room / view_bytes);
    if (views < 2) {
        return std::nullopt;
    }
    schedule.defines.insert({{"GROUP_X", tuning.at("GROUP_X")},
                             {"GROUP_Y", tuning.at("GROUP_Y")},
                             {"BINS", to_int(bins)},
                             {"VIEWS", to_int(views)}});
    return schedule;
}

Schedule choose_schedule(const Context& context, const Defines& tuning, VoxelSides voxel) {
    const auto shared = context.profile() == Profile::cpu
                            ? lane_schedule(tuning, voxel)
                            : staged_schedule(tuning, voxel, context.limits());
    return shared.value_or(Schedule{"direct", {{"TILE_X", 8}, {"TILE_Y", 8}, {"SLICES", 4}}, 64});
}

float from_middle(std::size_t index, std::size_t count) {
    return static_cast<float>(index) - static_cast<float>(count - 1) / 2;
}

} // namespace

ParallelBackprojector::ParallelBackprojector(const Context& context, const Geometry& geometry,
                                             const Coverage& coverage, Interpolation interpolation,
                                             Region region) {
    const FilteredLayout layout(geometry, coverage);
    const double pitch = geometry.detector.pitch[0];
    const VoxelSides voxel{geometry.volume.voxel[0] / pitch, geometry.volume.voxel[1] / pitch};
    const bool nearest = interpolation == Interpolation::nearest;
    const double center = *geometry.detector.center_column - layout.first_column;
    slab_ = {.width = to_int(region.x.size()),
             .height = to_int(region.y.size()),
             .views = to_int(layout.views),
             .columns = to_int(layout.columns),
             .origin_x = from_middle(region.x.first, geometry.volume.size[0]),
             .origin_y = from_middle(region.y.first, geometry.volume.size[1]),
             .center = static_cast<float>(center + (nearest ? 0.5 : 0)),
             .inverse_radius_x = static_cast<float>(voxel.x / coverage.radius),
             .inverse_radius_y = static_cast<float>(voxel.y / coverage.radius)};

    std::vector<float> steps(2 * layout.views);
    for (std::size_t view = 0; view < layout.views; ++view) {
        const double angle = to_radians(geometry.angles[view]);
        steps[view] = static_cast<float>(voxel.x * std::cos(angle));
        steps[layout.views + view] = static_cast<float>(voxel.y * std::sin(angle));
    }
    steps_ = context.upload(steps);

    const Defines tuning = context.tuning("backproject");
    auto [name, defines, group] = choose_schedule(context, tuning, voxel);
    defines["NEAREST"] = nearest ? 1 : 0;
    kernel_ = context.program("backproject/parallel_" + name + ".cl", defines)
                  .kernel("backproject_" + name);
    group_ = group;

    const std::size_t tile_x = tuned_size(defines, "TILE_X");
    const std::size_t tile_y = tuned_size(defines, "TILE_Y");
    block_slices_ = tuned_size(defines, "SLICES");
    tiles_ = ceil_div(region.x.size(), tile_x) * ceil_div(region.y.size(), tile_y);
    // Launches stay short, for the sake of display watchdogs.
    const std::size_t task_updates = tile_x * tile_y * block_slices_ * layout.views;
    const std::size_t unit_updates = tuned_size(tuning, "MEGA_UPDATES_PER_UNIT") * 1'000'000;
    tasks_per_launch_ = context.device().compute_units *
                        std::min<std::size_t>(ceil_div(unit_updates, task_updates), 4096);
}

void ParallelBackprojector::run(View<const float> filtered, View<float> slab,
                                std::size_t slices) const {
    SlabArgument argument = slab_;
    argument.slices = to_int(slices);
    const std::size_t tasks = tiles_ * ceil_div(slices, block_slices_);
    for (std::size_t first = 0; first < tasks; first += tasks_per_launch_) {
        const Grid grid{{std::min(tasks_per_launch_, tasks - first) * group_}, {group_}};
        kernel_(grid, filtered, steps_, argument, first, slab);
    }
}

} // namespace reconcl::ct
