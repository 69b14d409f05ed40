#pragma once

#include <reconcl/export.hpp>
#include <reconcl/solvers/proximal.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace reconcl {

struct WaveletThresholdOptions {
    /// An orthogonal one of wavelet_names().
    std::string wavelet = "db2";
    /// Defaults to that of WaveletOptions, but to at least 1 and at most 4.
    std::optional<std::size_t> levels;
    /// Defaults to every axis longer than 1.
    std::vector<std::size_t> axes;
    /// Moves the grid of the transform at each call, which keeps its blocks out of the image
    /// (Coifman and Donoho, Translation-Invariant De-Noising, 1995). Iterates then settle to a
    /// small jitter and not to a point.
    bool cycle_spinning = true;
    /// Chooses the sequence of shifts, which reset() starts again.
    std::uint32_t seed = 0;
};

/// The l1-wavelet penalty, h(x) = the sum of the magnitudes of the detail coefficients of x:
///
///     x <- W^H soft(W x),        soft(c) = c * max(0, 1 - step * weight / |c|)
///
/// The coarsest approximation is left as it is. W is the periodized transform, and where 2^levels
/// divides the axes it is unitary and this is the exact proximal map of h. Elsewhere each level
/// pads an odd axis with one zero, which keeps W^H W = I. The map is then the exact proximal map of
/// a convex envelope of h, min over c of |details of c|_1 + |c - W x|^2 / (2 step weight) subject
/// to W^H c = x, so solvers converge at every size.
template <class T> class RECONCL_API WaveletThreshold final : public ProximalMap<T> {
public:
    WaveletThreshold(const Context& context, const Shape& shape, float weight,
                     const WaveletThresholdOptions& options = {});
    ~WaveletThreshold() override;

    void reset() override;
    [[nodiscard]] std::size_t memory_bytes() const override;

private:
    class RECONCL_HIDDEN Plan;

    void apply_map(View<T> x, float strength) override;

    std::unique_ptr<Plan> plan_;
};

extern template class WaveletThreshold<float>;
extern template class WaveletThreshold<Complex>;

} // namespace reconcl
