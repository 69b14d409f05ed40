#include <reconcl/ct/geometry.hpp>

#include "runtime/fail.hpp"

#include <cmath>

namespace reconcl::ct {
namespace {

void require_count(std::string_view field, std::size_t count, std::size_t most) {
    require(count >= 1 && count <= most, "geometry: {} must be from 1 to {}, not {}", field, most,
            count);
}

void require_length(std::string_view field, double length) {
    require(length >= 1e-18 && length <= 1e18, "geometry: {} must be a positive length, not {}",
            field, length);
}

double middle(std::size_t count) { return (static_cast<double>(count) - 1) / 2; }

void complete(Detector& detector) {
    for (const std::size_t count : {detector.columns, detector.rows}) {
        require_count("detector.size", count, most_pixels_across);
    }
    for (const double pitch : detector.pitch) {
        require_length("detector.pitch", pitch);
    }
    const double column = detector.center_column.value_or(middle(detector.columns));
    const double row = detector.center_row.value_or(middle(detector.rows));
    require(std::isfinite(column) && std::isfinite(row),
            "geometry: detector.center must be finite");
    detector.center_column = column;
    detector.center_row = row;
}

void complete(Volume& volume, const Detector& detector) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const bool vertical = axis == 2;
        if (volume.size[axis] == 0) {
            volume.size[axis] = vertical ? detector.rows : detector.columns;
        }
        if (volume.voxel[axis] == 0) {
            volume.voxel[axis] = detector.pitch[vertical ? 1 : 0];
        }
        require_count("volume.size", volume.size[axis], most_pixels_across);
        require_length("volume.voxel", volume.voxel[axis]);
    }
}

} // namespace

std::vector<double> even_angles(double start, double stop, std::size_t count) {
    require_count("the number of angles", count, most_views);
    std::vector<double> angles(count);
    for (std::size_t view = 0; view < count; ++view) {
        angles[view] =
            start + (stop - start) * static_cast<double>(view) / static_cast<double>(count);
    }
    return angles;
}

Geometry with_defaults(Geometry geometry) {
    complete(geometry.detector);
    complete(geometry.volume, geometry.detector);
    require_count("the number of angles", geometry.angles.size(), most_views);
    for (std::size_t view = 0; view < geometry.angles.size(); ++view) {
        require(std::isfinite(geometry.angles[view]),
                "geometry: the angle of view {} is not finite", view);
    }
    return geometry;
}

} // namespace reconcl::ct
