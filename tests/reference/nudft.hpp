#pragma once

#include "reference/dft.hpp"

#include <span>

namespace reconcl::reference {

/// The direct sum that Nufft approximates, from (batch, *shape) to (batch, M), and its adjoint.
Signal nudft(std::span<const float> points, const Shape& shape, std::span<const Complex> images);
Signal nudft_adjoint(std::span<const float> points, const Shape& shape,
                     std::span<const Complex> samples);

} // namespace reconcl::reference
