#include "ct/projector_schedule.hpp"

#include "runtime/integers.hpp"
#include "runtime/planning.hpp"

#include <bit>

namespace reconcl::ct {
namespace {

constexpr std::size_t gpu_group = 256;
constexpr std::size_t gpu_tile = 16;
constexpr std::size_t most_windows = 4;
/// A window holds the span, the fraction at which it starts, one neighbour, and rounding.
constexpr double window_overhead = 2.1;

/// Copies a tuning value to the defines.
std::size_t take(const Defines& tuning, const std::string& name, std::size_t multiple,
                 std::size_t most, Defines& defines) {
    const std::size_t value = tuned_size(tuning, name);
    require(value % multiple == 0 && value <= most,
            "projector: {} must be a multiple of {} up to {}, not {}", name, multiple, most, value);
    defines[name] = to_int(value);
    return value;
}

/// The fewest vectors, from `least` up, whose lanes are as many as `needs(lanes)`; or else zero.
/// Two are enough for most scans, and a common least lets them share a program.
template <class Needs> int windows_for(std::size_t lanes, std::size_t least, Needs needs) {
    for (std::size_t windows = least; windows <= most_windows; ++windows) {
        const auto room = static_cast<double>(windows * lanes);
        if (needs(room) <= room) {
            return to_int(windows);
        }
    }
    return 0;
}

std::optional<ProjectorSchedule> planar_lanes(const Defines& tuning, const RayBounds& bounds,
                                              std::size_t lanes) {
    const std::size_t patch_x = lanes == 4 ? 2 : 4;
    const int windows = windows_for(lanes, 2, [&](double room) {
        return static_cast<double>(lanes - 1) * (bounds.spacing + room * bounds.spacing_growth) +
               window_overhead;
    });
    const int patch_windows = windows_for(
        lanes, 1, [&](double) { return bounds.columns_over(patch_x, lanes / patch_x); });
    if (!bounds.planar || windows == 0 || patch_windows == 0) {
        return std::nullopt;
    }
    ProjectorSchedule schedule{"planar", "project/planar.cl", "project_planar", "transpose_planar"};
    schedule.defines = {{"LANES", to_int(lanes)},
                        {"PATCH_X", to_int(patch_x)},
                        {"WINDOWS", windows},
                        {"PATCH_WINDOWS", patch_windows}};
    schedule.task_rows = schedule.box_depth = take(tuning, "SLICES", 1, 8, schedule.defines);
    schedule.box_side = take(tuning, "TILE", lanes, 64, schedule.defines);
    take(tuning, "STRIP_PLANES", lanes, 64, schedule.defines);
    take(tuning, "STRIP_WIDTH", lanes, 512, schedule.defines);
    return schedule;
}

std::optional<ProjectorSchedule> bricks(const Defines& tuning, const RayBounds& bounds,
                                        std::size_t lanes) {
    const auto steps = static_cast<double>(lanes - 1);
    const int windows = windows_for(lanes, 2, [&](double) {
        return std::max(steps * bounds.most_rise, (steps + 2) / bounds.least_rise) +
               window_overhead;
    });
    if (!bounds.upright || windows == 0) {
        return std::nullopt;
    }
    ProjectorSchedule schedule{"upright", "project/bricks.cl", "project_bricks",
                               "transpose_bricks"};
    schedule.defines = {{"LANES", to_int(lanes)}, {"WINDOWS", windows}};
    schedule.task_rows = most_pixels_across;
    schedule.box_side = take(tuning, "BRICK_SIDE", lanes, 32, schedule.defines);
    schedule.box_depth = take(tuning, "BRICK_DEPTH", lanes, 128, schedule.defines);
    return schedule;
}

ProjectorSchedule cubes(const Defines& tuning, std::size_t lanes) {
    ProjectorSchedule schedule{"general", "project/cubes.cl", "project_cubes", "transpose_cubes"};
    schedule.defines = {{"LANES", to_int(lanes)}, {"WINDOWS", 1}};
    schedule.task_rows = most_pixels_across;
    schedule.box_side = schedule.box_depth = take(tuning, "CUBE_SIDE", 1, 32, schedule.defines);
    return schedule;
}

ProjectorSchedule on_gpu(const Defines& tuning, const RayBounds& bounds) {
    ProjectorSchedule schedule{
        .forward = "project_march", .group = gpu_group, .box_side = gpu_tile};
    const std::size_t split = take(tuning, "SPLIT", 1, 32, schedule.defines);
    require(std::has_single_bit(split), "projector: SPLIT must be a power of two, not {}", split);
    schedule.task_rays = gpu_group / split;

    const double bins = std::ceil(bounds.columns_over(gpu_tile, gpu_tile)) + 1;
    const bool staged = bounds.planar && bins <= gpu_group;
    schedule.defines.insert({{"LANES", 1}, {"PLANAR", staged}});
    if (staged) {
        schedule.name = "planar";
        schedule.file = "project/staged.cl";
        schedule.transpose = "transpose_staged";
        schedule.task_rows = schedule.box_depth = take(tuning, "SLICES", 4, 16, schedule.defines);
        schedule.defines["BINS"] =
            to_int(std::bit_ceil(static_cast<std::size_t>(std::max(bins, 32.0))));
    } else {
        schedule.name = bounds.upright ? "upright" : "general";
        schedule.file = "project/gather.cl";
        schedule.transpose = "transpose_gather";
        schedule.box_depth = bounds.upright ? take(tuning, "PILLAR", 1, 16, schedule.defines) : 1;
        schedule.defines.insert({{"UPRIGHT", bounds.upright}, {"PILLAR", 1}});
        schedule.cost = bounds.upright ? 4 : 16;
    }
    return schedule;
}

} // namespace

ProjectorSchedule choose_schedule(Profile profile, const Defines& tuning, const RayBounds& bounds) {
    if (profile == Profile::gpu) {
        return on_gpu(tuning, bounds);
    }
    const std::size_t lanes = tuned_size(tuning, "LANES");
    require(lanes == 4 || lanes == 8 || lanes == 16, "projector: LANES must be 4, 8 or 16");
    if (const auto planar = planar_lanes(tuning, bounds, lanes)) {
        return *planar;
    }
    return bricks(tuning, bounds, lanes).value_or(cubes(tuning, lanes));
}

} // namespace reconcl::ct
