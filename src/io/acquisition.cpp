#include <reconcl/io/acquisition.hpp>

#include "io/formats.hpp"

#include <cmath>

namespace reconcl::io {

mri::Acquisition read_acquisition(const Path& path, const LogCallback& log) {
    const Format* format = find_format(path);
    if (format != nullptr && format->read_acquisition != nullptr) {
        if (auto acquisition = format->read_acquisition(path, log)) {
            return std::move(*acquisition);
        }
    }
    const auto array = open_array(path);
    return {.kspace = {array->info().shape, array->read_complex()}};
}

ArrayInfo image_info(const mri::Acquisition& acquisition, const Shape& shape) {
    ArrayInfo info{shape, SampleKind::complex, acquisition.voxel};
    info.unit = info.voxel ? LengthUnit::millimetre : LengthUnit::unknown;
    if (!info.voxel || !acquisition.orientation) {
        return info;
    }
    const mri::BartDimensions sizes = mri::bart_dimensions(shape);
    const auto& [center, axes, step] = *acquisition.orientation;
    std::array<double, 3>& voxel = *info.voxel;
    Placement placement{center, axes};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::size_t middle = sizes[axis] / 2;
        for (std::size_t i = 0; i < 3; ++i) {
            placement.origin[i] -= static_cast<double>(middle) * voxel[axis] * axes[axis][i];
        }
    }
    // A stack of slices makes a volume whose z spacing includes their gaps.
    const double spacing = std::hypot(step[0], step[1], step[2]);
    if (sizes[2] == 1 && sizes[mri::slice_dimension] > 1 && spacing > 0) {
        voxel[2] = spacing;
        placement.axes[2] = {step[0] / spacing, step[1] / spacing, step[2] / spacing};
    }
    info.placement = placement;
    return info;
}

} // namespace reconcl::io
