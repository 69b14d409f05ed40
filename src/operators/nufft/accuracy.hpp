// Which grids and windows meet a tolerance. docs/nufft.md gives the model.
#pragma once

#include "operators/nufft/layout.hpp"

namespace reconcl::detail {

struct Accuracy {
    Window window;
    Sizes grid;
    double oversampling = 0; ///< What was asked for. The grid has at least as much.
};

/// The relative error in the 2-norm, for the least favourable of some images and points.
[[nodiscard]] double error_estimate(const ImageAxes& image, const Accuracy& accuracy);

/// The window that serves a tolerance at all sizes, so that they share a program.
[[nodiscard]] std::size_t usual_width(std::size_t rank, double tolerance);

/// For each of some oversampling factors, the narrowest window from the usual one up that passes
/// the quick part of error_estimate. Or else the one choice that the options prescribe.
[[nodiscard]] std::vector<Accuracy> likely_choices(const ImageAxes& image,
                                                   const NufftOptions& options);

/// The same with the next wider window, if there is one.
[[nodiscard]] std::optional<Accuracy> widened(const ImageAxes& image, const Accuracy& accuracy);

} // namespace reconcl::detail
