#pragma once

#include <reconcl/shape.hpp>

#include <complex>
#include <vector>

namespace reconcl::reference {

using Signal = std::vector<std::complex<double>>;

/// The unscaled sum of x[n] exp(sign 2 pi i k n / N) along each of `axes`.
Signal dft(Signal data, const Shape& shape, const std::vector<std::size_t>& axes, int sign);

} // namespace reconcl::reference
