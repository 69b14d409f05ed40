#include "reference/joseph.hpp"

#include <algorithm>
#include <cmath>

namespace reconcl::reference {

JosephMatrix::JosephMatrix(const ct::Geometry& geometry) {
    const ct::Geometry full = ct::with_defaults(geometry);
    voxels_ = full.volume.size[0] * full.volume.size[1] * full.volume.size[2];
    for (const ct::ViewVectors& view : ct::view_vectors(full)) {
        for (std::size_t row = 0; row < full.detector.rows; ++row) {
            for (std::size_t column = 0; column < full.detector.columns; ++column, ++pixels_) {
                add_ray(full.volume, ct::ray_to_pixel(full, view, static_cast<double>(column),
                                                      static_cast<double>(row)));
            }
        }
    }
}

void JosephMatrix::add_ray(const ct::Volume& volume, const ct::Ray& ray) {
    ct::Vector point;
    ct::Vector heading;
    std::size_t major = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        point[axis] =
            ray.pixel[axis] / volume.voxel[axis] + static_cast<double>(volume.size[axis] - 1) / 2;
        heading[axis] = ray.heading[axis] / volume.voxel[axis];
        major = std::abs(heading[axis]) > std::abs(heading[major]) ? axis : major;
    }
    for (std::size_t plane = 0; plane < volume.size[major]; ++plane) {
        const double distance = (static_cast<double>(plane) - point[major]) / heading[major];
        for (std::size_t corner = 0; corner < 4; ++corner) {
            std::array<std::size_t, 3> index{};
            index[major] = plane;
            double weight = 1 / std::abs(heading[major]);
            for (std::size_t side = 0; side < 2; ++side) {
                const std::size_t axis = (major + 1 + side) % 3;
                const double place = point[axis] + distance * heading[axis];
                const double voxel = std::floor(place) + static_cast<double>((corner >> side) & 1U);
                const bool inside = voxel >= 0 && voxel < static_cast<double>(volume.size[axis]);
                weight *= inside ? 1 - std::abs(place - voxel) : 0;
                index[axis] = inside ? static_cast<std::size_t>(voxel) : 0;
            }
            if (weight > 0) {
                entries_.push_back(
                    {pixels_, (index[2] * volume.size[1] + index[1]) * volume.size[0] + index[0],
                     weight});
            }
        }
    }
}

std::vector<double> JosephMatrix::forward(std::span<const double> volume) const {
    std::vector<double> projections(pixels_);
    for (const auto& [pixel, voxel, weight] : entries_) {
        projections[pixel] += weight * volume[voxel];
    }
    return projections;
}

std::vector<double> JosephMatrix::transpose(std::span<const double> projections) const {
    std::vector<double> volume(voxels_);
    for (const auto& [pixel, voxel, weight] : entries_) {
        volume[voxel] += weight * projections[pixel];
    }
    return volume;
}

} // namespace reconcl::reference
