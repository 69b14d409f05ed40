#pragma once

#include <reconcl/export.hpp>
#include <reconcl/holo/focus.hpp>
#include <reconcl/holo/reconstructor.hpp>
#include <reconcl/stack.hpp>
#include <reconcl/stage_times.hpp>

#include <array>
#include <functional>

namespace reconcl::holo {

/// Frames in the order (hologram, phase step, channel). A field's rows are pairs of floats, so its
/// stack has twice the columns.
struct Holograms {
    StackReader* frames = nullptr;
    StackReader* background = nullptr; ///< Optional. Several are averaged.
};

struct ReconstructOptions {
    std::vector<Optics> channels; ///< One for each wavelength, such as red, green and blue.
    /// Off axis, a missing carrier is found for each channel, in the background if there is one.
    ReconstructorOptions reconstructor;
    bool opposite_sideband = false; ///< Takes the opposite of each carrier.

    /// If empty, the focus of the first hologram's middle channel serves all.
    std::vector<double> distances;
    /// By default up to 16 critical distances, and both ways where there is no twin image.
    std::optional<Interval> search;
    FocusOptions focus;

    std::uint64_t memory_bytes = 0; ///< If not zero, a job that needs more is refused.
    Progress progress;
};

struct ReconstructReport {
    Method method = Method::angular_spectrum; ///< As used: never Method::fresnel.
    std::vector<double> distances;
    std::vector<Pitch> output_pitches; ///< (distance, channel)
    std::vector<Carrier> carriers;     ///< Of each channel, off axis.
    Interval search;
    std::optional<Focus> focus;
    StageTimes seconds;
};

/// The shape (hologram, distance, channel, y, x) of what reconstruct() writes.
[[nodiscard]] RECONCL_API Shape output_shape(const Holograms& holograms,
                                             const ReconstructOptions& options);

/// Reconstructs a stack of holograms at every distance, in the memory of a few planes. The next
/// hologram is read and the previous plane written, on other threads, while the device works.
RECONCL_API ReconstructReport reconstruct(const Context& context, const Holograms& holograms,
                                          StackWriter& images, const ReconstructOptions& options);

/// The same for a writer that needs the distances and pitches. `open_images` is called once they
/// are in the report, which is after any autofocus.
RECONCL_API ReconstructReport
reconstruct(const Context& context, const Holograms& holograms,
            const std::function<StackWriter&(const ReconstructReport&)>& open_images,
            const ReconstructOptions& options);

/// The pitch along x and y, and the step from plane to plane, in metres. That step is the pitch
/// along x unless there are several evenly spaced distances at one wavelength. There is no voxel if
/// the planes differ in pitch.
[[nodiscard]] RECONCL_API std::optional<std::array<double, 3>>
output_voxel(const ReconstructReport& report);

} // namespace reconcl::holo
