// The small dense algebra of calibration, on the host.
#pragma once

#include <reconcl/shape.hpp>

#include <span>

namespace reconcl::mri {

using Wide = std::complex<double>;

/// Eigenvalues in falling order, and their unit vectors as rows.
template <class Number> struct Eigensystem {
    std::vector<double> values;
    std::vector<Number> vectors;
};

/// The sum of x x^H over the columns x of `samples`, (coil, sample).
[[nodiscard]] std::vector<Wide> coil_covariance(std::span<const Complex> samples,
                                                std::size_t coils);

/// Only the lower triangle is read.
[[nodiscard]] Eigensystem<Wide> hermitian_eigensystem(std::span<const Wide> matrix,
                                                      std::size_t size);

/// `neighbours` is one shorter than `diagonal`.
[[nodiscard]] Eigensystem<float> tridiagonal_eigensystem(std::span<const float> diagonal,
                                                         std::span<const float> neighbours);

} // namespace reconcl::mri
