#pragma once

#include "mri/calibration/layout.hpp"
#include "mri/calibration/schedule.hpp"

#include <array>
#include <span>

namespace reconcl::mri {

/// The second half of ESPIRiT: the leading eigenvectors of a coil matrix at every voxel.
class Eigenmaps {
public:
    Eigenmaps(const Context& context, const EspiritLayout& layout);

    /// `lags` is what SignalSpace gives. Each map is in phase with its row of `references`,
    /// (set, coil).
    void run(View<const Complex> lags, std::span<const Complex> references, View<Complex> maps);

    [[nodiscard]] std::size_t memory_bytes() const;

private:
    void sum_lags(std::size_t axis, View<const Complex> terms, Range positions, View<Complex> sums);
    void solve(std::size_t lines, View<Complex> maps);

    Context context_;
    EspiritLayout layout_;
    CalibrationSchedule schedule_;
    std::size_t lines_at_once_;
    std::array<Array<Complex>, 3> phases_; ///< (lag, position) for each axis.
    Array<Complex> plane_, lines_, references_;
    Kernel sum_lags_, solve_;
};

} // namespace reconcl::mri
