#pragma once

#include <reconcl/ct/fbp.hpp>

#include <span>
#include <vector>

namespace reconcl::reference {

/// Textbook filtered back-projection in float64, by direct convolution with zeros beyond the
/// detector. The views are taken to be evenly spread, and each row gives one slice.
std::vector<double> fbp(std::span<const float> projections, const ct::Geometry& geometry,
                        const ct::FbpOptions& options = {});

} // namespace reconcl::reference
