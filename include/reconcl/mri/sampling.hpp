#pragma once

#include <reconcl/export.hpp>
#include <reconcl/shape.hpp>

#include <span>
#include <vector>

namespace reconcl::mri {

/// Where k-space was measured in each frame: on a Cartesian grid, or at any points.
struct RECONCL_API Sampling {
    Shape image; ///< (y, x) or (z, y, x). Cartesian k-space has this shape too.
    std::size_t frames = 1;

    /// Cartesian: (frames, *mask_shape), with 1 where there is a sample and 0 elsewhere.
    std::vector<float> mask;
    /// As `image`, but 1 on axes along which nothing changes. These cost no transform.
    Shape mask_shape;

    /// Otherwise: (frames, points, rank), as a Nufft takes them.
    std::vector<float> points;

    [[nodiscard]] bool is_cartesian() const noexcept { return points.empty(); }
    /// Whether it is Cartesian, and no sample is missing.
    [[nodiscard]] bool is_complete() const;
    /// The elements of k-space for one coil and frame.
    [[nodiscard]] std::size_t samples() const;
    /// The sampling of these frames, in this order.
    [[nodiscard]] Sampling select(std::span<const std::size_t> chosen) const;
};

/// The sampling of Cartesian k-space, (frames, coils, *image), in which zeros stand for no sample.
[[nodiscard]] RECONCL_API Sampling cartesian_sampling(std::span<const Complex> kspace,
                                                      std::size_t coils, const Shape& image);

} // namespace reconcl::mri
