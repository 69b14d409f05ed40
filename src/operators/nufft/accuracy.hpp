// Which grids and windows meet a tolerance. docs/nufft.md gives the model.
#pragma once

#include "operators/nufft/layout.hpp"

namespace reconcl::detail {

struct Accuracy {
    Window window;
    Sizes grid;
};

/// The relative error in the 2-norm, for the least favourable of some images and points.
[[nodiscard]] double error_estimate(const ImageAxes& image, const Accuracy& accuracy);

/// For each of some oversampling factors, the narrowest window that meets the tolerance. Or else
/// the one choice that the options prescribe.
[[nodiscard]] std::vector<Accuracy> accurate_choices(const ImageAxes& image,
                                                     const NufftOptions& options);

} // namespace reconcl::detail
