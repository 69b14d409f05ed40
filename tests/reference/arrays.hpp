// Element-wise operators, one index at a time.
#pragma once

#include "reference/dft.hpp"

#include <reconcl/operators/finite_difference.hpp>

namespace reconcl::reference {

template <class T> Signal widened(const std::vector<T>& values) {
    return {values.begin(), values.end()};
}

/// weights * input, repeated and summed along axes of size 1. The shapes have one rank.
Signal multiply_sum(const Signal& weights, const Shape& weights_shape, const Signal& input,
                    const Shape& input_shape, const Shape& output_shape);

Signal differences(const Signal& x, const Shape& shape, const std::vector<DifferenceAxis>& axes);

/// The unitary transform with its origin at floor(N / 2).
Signal centered_dft(Signal data, const Shape& shape, const std::vector<std::size_t>& axes);

} // namespace reconcl::reference
