#include "ct/slice_rows.hpp"

#include "runtime/fail.hpp"

#include <reconcl/ct/fbp.hpp>

#include <algorithm>
#include <cmath>

namespace reconcl::ct {

SliceRows rows_of_slice(const Geometry& geometry, std::size_t slice) {
    const auto& [size, voxel] = geometry.volume;
    const Detector& detector = geometry.detector;
    const double z =
        (static_cast<double>(slice) - (static_cast<double>(size[2]) - 1) / 2) * voxel[2];
    const double row = *detector.center_row + z / detector.pitch[1];

    const auto last = static_cast<double>(detector.rows - 1);
    const double clamped = std::clamp(row, 0.0, last);
    const double seen = std::abs(row - clamped) <= 0.5 ? 1 : 0;
    // A slice on a row, as most are, must not depend on the next one through rounding.
    const double nearest = std::round(clamped);
    const double place = std::abs(clamped - nearest) < 1e-9 ? nearest : clamped;
    const double fraction = place - std::floor(place);
    return {static_cast<float>(std::floor(place)), static_cast<float>(std::ceil(place)),
            static_cast<float>(seen * (1 - fraction)), static_cast<float>(seen * fraction)};
}

Range rows_for(const Geometry& geometry, Range slices) {
    const Geometry full = with_defaults(geometry);
    require(slices.size() > 0 && slices.stop <= full.volume.size[2],
            "the slices {}:{} must be a part of 0:{} that is not empty", slices.first, slices.stop,
            full.volume.size[2]);
    return {static_cast<std::size_t>(rows_of_slice(full, slices.first).lower),
            static_cast<std::size_t>(rows_of_slice(full, slices.stop - 1).upper) + 1};
}

} // namespace reconcl::ct
