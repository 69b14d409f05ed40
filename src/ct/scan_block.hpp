#pragma once

#include <reconcl/ct/correction.hpp>
#include <reconcl/ct/geometry.hpp>
#include <reconcl/ct/scan.hpp>

#include <span>

namespace reconcl::ct {

/// Throws unless the parts of a scan fit each other and the geometry.
void check_scan(const Scan& scan, const Geometry& geometry);

/// Throws if every pixel is dead, as repair would then give a volume of zeros.
void check_some_pixel_lives(const Scan& scan);

/// Carries some rows of a scan from its readers to line integrals on the device. Pipelines use it
/// through the ScanFeed of prepared_scan.hpp.
class ScanBlock {
public:
    ScanBlock(const Context& context, const Scan& scan, StackShape largest);

    [[nodiscard]] static std::size_t memory_bytes(StackShape largest);

    /// Uses only the host, so another thread may call it while the device works on another block.
    void read(std::span<const Range> views, Range rows);

    /// Uploads and corrects what was read.
    [[nodiscard]] View<const float> line_integrals(Corrector& corrector);

private:
    Context context_;
    Scan scan_;
    StackShape shape_;
    Range calibrated_rows_;
    StagedArray<float> samples_;
    StagedArray<float> calibration_; ///< The mean flat, then the mean dark.
};

} // namespace reconcl::ct
