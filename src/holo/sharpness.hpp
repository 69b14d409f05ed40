#pragma once

#include "holo/image_means.hpp"

#include <reconcl/holo/focus.hpp>

namespace reconcl::holo::detail {

/// What one plane shows by one metric.
struct Sharpness {
    double score = 0;
    double energy = 0; ///< The mean square of the gradient that was judged.
};

class SharpnessMeter {
public:
    SharpnessMeter(const Context& context, const Shape& shape, const std::optional<Region>& region);

    /// Waits for the device. `metric` is not FocusMetric::automatic.
    [[nodiscard]] Sharpness measure(View<const Complex> field, FocusMetric metric);

    [[nodiscard]] std::size_t memory_bytes() const;

private:
    Context context_;
    int width_;
    Region region_;
    ImageSize bands_;
    PixelProgram program_;
    Kernel kernel_;
    ImageMeans means_;
    Array<Complex> sums_, mean_;
};

} // namespace reconcl::holo::detail
