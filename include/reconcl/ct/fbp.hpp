#pragma once

#include <reconcl/context.hpp>
#include <reconcl/ct/geometry.hpp>

#include <memory>
#include <optional>
#include <string_view>

namespace reconcl::ct {

/// The window on the ramp filter, from the sharpest to the smoothest.
enum class Filter { ramp, shepp_logan, cosine, hamming, hann };
enum class Interpolation { linear, nearest };

[[nodiscard]] Filter filter_named(std::string_view name);
[[nodiscard]] Interpolation interpolation_named(std::string_view name);
[[nodiscard]] std::string_view to_string(Filter filter);
[[nodiscard]] std::string_view to_string(Interpolation interpolation);

/// A part of each slice, in voxel indices of the whole volume.
struct Region {
    Range x;
    Range y;
};

struct FbpOptions {
    Filter filter = Filter::ramp;
    Interpolation interpolation = Interpolation::linear;
    std::optional<Region> region; ///< By default the whole slice.
};

/// What the angles and the detector of a scan cover.
struct ScanCoverage {
    double radius = 0;            ///< Of the scanned circle, in the geometry's unit of length.
    double missing_degrees = 0;   ///< Of the 180 that a complete scan has.
    bool offset_detector = false; ///< A full turn whose far side widens the circle.
};

/// Filtered back-projection (Kak and Slaney, Principles of Computerized Tomographic Imaging, ch.
/// 3):
///
///     f(x, y) = sum over views of weight(t) (h * p_t)(x cos t + y sin t)
///
/// where h is the band-limited ramp. Line integrals (view, row, column) go in. Attenuation per unit
/// length (z, y, x) comes out, and zero outside the scanned circle. The plan works on slabs of
/// slices, each of which needs only some detector rows.
class FilteredBackprojector {
public:
    /// `slab_slices` is the most slices of one run; zero stands for the whole volume.
    FilteredBackprojector(const Context& context, const Geometry& geometry,
                          const FbpOptions& options = {}, std::size_t slab_slices = 0);
    FilteredBackprojector(FilteredBackprojector&&) noexcept;
    FilteredBackprojector& operator=(FilteredBackprojector&&) noexcept;
    ~FilteredBackprojector();

    /// A bound on the device memory of such a plan.
    [[nodiscard]] static std::size_t memory_bytes(const Context& context, const Geometry& geometry,
                                                  std::size_t slab_slices);

    [[nodiscard]] const ScanCoverage& coverage() const noexcept;

    /// Reconstructs the whole volume from the whole projections.
    void run(View<const float> projections, View<float> volume);

    /// Reconstructs `slices` from `rows` of every view, which must include rows_for(slices).
    void run(View<const float> projections, Range rows, View<float> slab, Range slices);

private:
    struct Stages;
    std::unique_ptr<Stages> stages_;
};

/// The detector rows that some slices of the volume depend on.
[[nodiscard]] Range rows_for(const Geometry& geometry, Range slices);

/// The shape (z, y, x) of some slices of a region.
[[nodiscard]] StackShape slab_shape(const Geometry& geometry, const std::optional<Region>& region,
                                    std::size_t slices);

} // namespace reconcl::ct
