#pragma once

#include <reconcl/ct/fbp.hpp>

#include <span>
#include <vector>

namespace reconcl::reference {

/// Textbook filtered back-projection in float64, by direct convolution with zeros beyond the
/// detector. The views are taken to be evenly spread, and each row gives one slice.
std::vector<double> fbp(std::span<const float> projections, const ct::Geometry& geometry,
                        const ct::FbpOptions& options = {});

/// The `columns` from `first` on of a filtered row, padded with zeros and repeated every `period`.
struct RowCut {
    double first = 0;
    std::size_t columns = 0;
    std::size_t period = 0;
};

/// The same as the sum in fourier.hpp, term by term.
std::vector<double> fourier_fbp(std::span<const float> projections, const ct::Geometry& geometry,
                                ct::Filter filter, RowCut cut);

} // namespace reconcl::reference
