#pragma once

#include "mri/slice_source.hpp"

#include <reconcl/context.hpp>
#include <reconcl/mri/acquisition.hpp>
#include <reconcl/mri/calibration.hpp>

namespace reconcl::mri {

/// An acquisition that has been checked, seen as a list of volumes: the k-space (coil, sample) of
/// one contrast, frame and slice. The acquisition must outlive it.
class Scan {
public:
    /// `size` is that of MapOptions.
    Scan(const Context& context, const Acquisition& acquisition, const Shape& size);

    /// Shortens the readouts to the image's width, if they are longer and have no gaps.
    void remove_oversampling(const Context& context);

    [[nodiscard]] const Shape& matrix() const noexcept { return sampling_.image; }
    /// The part of the matrix that is wanted.
    [[nodiscard]] const Shape& image() const noexcept { return image_; }
    [[nodiscard]] const BartDimensions& sizes() const noexcept { return sizes_; }
    [[nodiscard]] std::size_t coils() const noexcept { return sizes_[coil_dimension]; }
    [[nodiscard]] std::size_t frames() const noexcept { return sizes_[time_dimension]; }
    /// All that lies in the dimensions between the maps and time, and all beyond time.
    [[nodiscard]] std::size_t contrasts() const;
    [[nodiscard]] std::size_t slices() const;
    [[nodiscard]] bool is_complete() const { return sampling_.is_complete(); }

    /// The volumes of all frames.
    [[nodiscard]] std::vector<std::size_t> series(std::size_t slice, std::size_t contrast) const;
    /// Lasts until data of another slice are asked for, here or for the calibration.
    [[nodiscard]] std::span<const Complex> kspace(std::size_t volume);
    [[nodiscard]] Sampling sampling(std::span<const std::size_t> volumes) const;
    /// Which of its own volumes an array of these sizes has for one of the scan's.
    [[nodiscard]] std::size_t index_in(const BartDimensions& sizes, std::size_t volume) const;
    /// Throws unless an array has the scan's coils, and each later size is 1 or the scan's.
    void require_fitting(std::string_view what, const HostArray& array) const;

    struct CalibrationData {
        FrameData frames;
        Shape matrix; ///< Empty if the frames lie on the trajectory.
    };
    [[nodiscard]] CalibrationData calibration_data(std::size_t slice);

private:
    void inspect_kspace(const Context& context, const Shape& shape, bool is_cartesian);
    void read_trajectory(const Trajectory& trajectory, Shape matrix);

    const HostArray* lines_; ///< The separate calibration.
    std::unique_ptr<HostArray> short_lines_;
    BartDimensions sizes_;
    SliceSource source_;
    Shape image_;
    Sampling sampling_; ///< Cartesian: a frame for each volume. Otherwise the trajectory's.
};

/// (z, y, x) from the first three sizes.
[[nodiscard]] Shape spatial_shape(const BartDimensions& sizes);

} // namespace reconcl::mri
