#pragma once

#include "ct/corrections/paganin.hpp"
#include "ct/corrections/raw_pixels.hpp"
#include "ct/corrections/rings.hpp"

namespace reconcl::ct {

/// Corrections that were checked against a scan's geometry, in terms of its pixels.
struct CorrectionPlan {
    CorrectionPlan(const Corrections& corrections, const Geometry& geometry);

    /// The binned rows on each side that a corrected row depends on.
    [[nodiscard]] std::size_t halo() const;
    /// The binned rows that `wanted` depend on.
    [[nodiscard]] Range with_halo(Range wanted) const;
    /// The binned shape of a block with so many views and wanted rows,
    [[nodiscard]] StackShape block_shape(StackShape wanted) const;
    /// and its shape in the scan's files.
    [[nodiscard]] StackShape raw_shape(StackShape wanted) const;

    StackShape scan; ///< Before binning.
    std::optional<double> outlier_threshold;
    Binning binning;
    std::optional<std::size_t> ring_width;
    std::optional<DecayLengths> paganin;
    std::vector<float> beam_hardening;
};

/// Every correction on one device, from raw frames to line integrals in the same memory.
class CorrectionChain {
public:
    /// `largest` bounds the views and the wanted rows of a block.
    CorrectionChain(const Context& context, const CorrectionPlan& plan, StackShape largest);

    [[nodiscard]] static std::size_t memory_bytes(const Context& context,
                                                  const CorrectionPlan& plan, StackShape largest);

    /// Takes the rings of later blocks from the arcs' means in the same rows.
    void find_rings(const RawFrames& means);

    /// Only the rows `wanted` of the result, which count from its first, are complete.
    [[nodiscard]] View<const float> run(const RawFrames& frames, Range views, Range wanted);

    [[nodiscard]] std::size_t repaired_pixels(Range rows) const {
        return corrector_.repaired_pixels(rows);
    }

private:
    RawFrames take_logarithm(const RawFrames& raw);

    struct Polynomial {
        RowSchedule schedule;
        Array<float> coefficients;
        Kernel apply = schedule.kernel("apply_polynomial");
    };

    std::optional<RawPixels> raw_pixels_;
    Corrector corrector_;
    std::optional<RingRemover> rings_;
    std::optional<PaganinFilter> paganin_;
    std::optional<Polynomial> beam_hardening_;
};

} // namespace reconcl::ct
