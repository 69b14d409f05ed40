#pragma once

#include <reconcl/stack.hpp>

#include <array>
#include <optional>
#include <string_view>
#include <vector>

namespace reconcl::ct {

enum class Beam { parallel };

struct Detector {
    std::size_t columns = 0;
    std::size_t rows = 1;
    std::array<double, 2> pitch{1, 1}; ///< Of the columns, and of the rows.
    /// Where the ray through the origin lands. Pixel centres lie on integers, and the default is
    /// the middle, (n - 1) / 2.
    std::optional<double> center_column;
    std::optional<double> center_row;
};

/// The voxel grid, x first, whose middle is the origin. A zero stands for the default: columns x
/// columns x rows voxels, as large as the detector's pixels.
struct Volume {
    std::array<std::size_t, 3> size{};
    std::array<double, 3> voxel{};
};

/// A scan about the z axis. At angle t the columns run along (cos t, sin t, 0) and the rows along
/// +z, so that a point lands at column center + (x cos t + y sin t) / pitch. Lengths are in any one
/// unit.
struct Geometry {
    Beam beam = Beam::parallel;
    Detector detector;
    std::vector<double> angles; ///< Degrees, one for each view, in any order.
    Volume volume;

    [[nodiscard]] StackShape projection_shape() const {
        return {angles.size(), detector.rows, detector.columns};
    }
};

/// The limits of a geometry.
inline constexpr std::size_t most_pixels_across = 65536;
inline constexpr std::size_t most_views = 1U << 22U;

/// `count` equal steps from `start` toward `stop`, which is left out.
[[nodiscard]] std::vector<double> even_angles(double start, double stop, std::size_t count);

/// Reads the JSON form (docs/ct.md). A detector size or angles that it leaves out stay empty, for
/// the caller to take from the data.
[[nodiscard]] Geometry parse_geometry(std::string_view json);

/// The geometry with every default filled in. An impossible value is an error that names its field.
[[nodiscard]] Geometry with_defaults(Geometry geometry);

} // namespace reconcl::ct
