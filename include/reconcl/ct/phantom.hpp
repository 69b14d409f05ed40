#pragma once

#include <reconcl/ct/geometry.hpp>
#include <reconcl/export.hpp>

#include <array>
#include <vector>

namespace reconcl::ct {

struct Ellipsoid {
    double attenuation = 0; ///< Added to whatever else is there.
    std::array<double, 3> center{};
    std::array<double, 3> radii{};
    double degrees = 0; ///< A turn about z, from x toward y.
};

using Phantom = std::vector<Ellipsoid>;

/// The head of Shepp and Logan (1974) with Toft's stronger contrast, extended along z. It fits a
/// ball of `radius`.
[[nodiscard]] RECONCL_API Phantom head_phantom(double radius);

/// The attenuation at a point (x, y, z).
[[nodiscard]] RECONCL_API double attenuation_at(const Phantom& phantom,
                                                const std::array<double, 3>& point);

/// The exact line integrals (view, row, column) through the centres of the detector's pixels.
[[nodiscard]] RECONCL_API std::vector<float> project_exactly(const Phantom& phantom,
                                                             const Geometry& geometry);

} // namespace reconcl::ct
