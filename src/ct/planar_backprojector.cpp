#include "ct/planar_backprojector.hpp"

#include "ct/angles.hpp"
#include "ct/filtered_layout.hpp"
#include "runtime/planning.hpp"

#include <algorithm>
#include <limits>

namespace reconcl::ct {
namespace {

/// How far pixels move over the detector.
class Footprint {
public:
    Footprint(const Geometry& geometry, double radius)
        : voxel_(geometry.volume.voxel), source_(geometry.source_to_axis),
          radius_(occupied_radius(geometry.volume, radius)),
          columns_per_length_((source_ > 0 ? geometry.source_to_detector / source_ : 1) /
                              geometry.detector.pitch[0]) {}

    /// The columns for one pixel along an axis, at the origin.
    [[nodiscard]] double step(std::size_t axis) const { return voxel_[axis] * columns_per_length_; }

    /// The most columns between two pixels of a rectangle that touches the circle, in any view.
    [[nodiscard]] double span(std::int64_t width, std::int64_t height) const {
        const double diagonal = std::hypot(static_cast<double>(width - 1) * voxel_[0],
                                           static_cast<double>(height - 1) * voxel_[1]);
        // A fan magnifies what is near its source, and stretches what is far from its middle.
        const double near = source_ > 0 ? (radius_ + diagonal) / source_ : 0;
        return near < 0.9
                   ? diagonal * columns_per_length_ / ((1 - near) * std::sqrt(1 - near * near))
                   : std::numeric_limits<double>::infinity();
    }

private:
    Vector voxel_;
    double source_;
    double radius_;
    double columns_per_length_;
};

std::optional<Schedule> lane_schedule(const Defines& tuning, const Footprint& footprint) {
    const std::int64_t lanes = lanes_of(tuning);
    const std::int64_t patch_x = lanes == 4 ? 2 : 4;
    if (footprint.span(patch_x, lanes / patch_x) + window_overhead > static_cast<double>(lanes)) {
        return std::nullopt;
    }
    Schedule schedule{"planar_lanes", tile_of(tuning)};
    require_whole_parts(schedule.defines, patch_x, lanes / patch_x);
    schedule.defines.insert({{"LANES", lanes}, {"PATCH_X", patch_x}});
    return schedule;
}

std::optional<Schedule> staged_schedule(const Context& context, const Defines& tuning,
                                        const Footprint& footprint) {
    Schedule schedule{"planar_staged", tile_of(tuning),
                      tuned_size(tuning, "GROUP_X") * tuned_size(tuning, "GROUP_Y")};
    require_whole_parts(schedule.defines, tuning.at("GROUP_X"), tuning.at("GROUP_Y"));
    const double span = footprint.span(tuning.at("TILE_X"), tuning.at("TILE_Y")) + window_overhead;
    if (span > 512) {
        return std::nullopt;
    }
    // Coarse steps let similar geometries share one program.
    const std::size_t bins = round_up(static_cast<std::size_t>(std::ceil(span)), 16);
    const std::size_t view_floats = bins * tuned_size(tuning, "SLICES") + 4;
    const std::size_t views =
        std::min(tuned_size(tuning, "VIEWS"), local_floats(context) / view_floats);
    if (views < 2) {
        return std::nullopt;
    }
    schedule.defines.insert({{"GROUP_X", tuning.at("GROUP_X")},
                             {"GROUP_Y", tuning.at("GROUP_Y")},
                             {"BINS", to_int(bins)},
                             {"VIEWS", to_int(views)}});
    return schedule;
}

} // namespace

PlanarBackprojector::PlanarBackprojector(const Context& context, const Geometry& geometry,
                                         const Sampling& sampling) {
    const Footprint footprint(geometry, sampling.radius);
    std::vector<float> steps;
    for (const double degrees : geometry.angles) {
        steps.push_back(static_cast<float>(footprint.step(0) * std::cos(to_radians(degrees))));
        steps.push_back(static_cast<float>(footprint.step(1) * std::sin(to_radians(degrees))));
    }
    steps_ = context.upload(steps);

    const Defines tuning = context.tuning("backproject");
    require(tuned_size(tuning, "SLICES") <= FilteredLayout::spare_rows &&
                tuning.at("SLICES") % 4 == 0,
            "back-projection: SLICES must be 4, 8, 12 or 16");
    const auto shared = context.profile() == Profile::cpu
                            ? lane_schedule(tuning, footprint)
                            : staged_schedule(context, tuning, footprint);
    Schedule schedule = shared.value_or(direct_schedule("planar"));
    schedule.defines["FAN"] = geometry.beam == Beam::fan ? 1 : 0;
    prepare(context, geometry, sampling, std::move(schedule), tuning);
}

void PlanarBackprojector::run(View<const float> projections, Range rows, Batch batch,
                              View<float> slab, Range slices) {
    launch(projections, steps_, batch, argument_for(rows, batch, slices), slab);
}

} // namespace reconcl::ct
