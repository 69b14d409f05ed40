// The checks that every LinearOperator goes through.
#pragma once

#include "support/support.hpp"

#include <reconcl/operators/linear_operator.hpp>

#include <gtest/gtest.h>

#include <vector>

namespace reconcl::test {

template <class T> std::vector<T> random_values(const Shape& shape, unsigned seed) {
    if constexpr (std::is_same_v<T, float>) {
        return random_reals(element_count(shape), seed);
    } else {
        return random_complexes(element_count(shape), seed);
    }
}

/// On random data in views that start inside their arrays: <A x, y> = <x, A^H y>; normal() equals
/// the two calls; outputs are overwritten and their neighbours and the inputs are not; results
/// repeat bit for bit; and nothing is allocated, compiled or downloaded.
template <class T>
::testing::AssertionResult is_consistent(LinearOperator<T>& op, double tolerance = 1e-5);

template <class T> std::vector<T> forward_of(LinearOperator<T>& op, const std::vector<T>& x) {
    auto y = op.context().template allocate<T>(element_count(op.range()));
    op.forward(op.context().upload(x), y);
    return op.context().download(y);
}

template <class T> std::vector<T> adjoint_of(LinearOperator<T>& op, const std::vector<T>& y) {
    auto x = op.context().template allocate<T>(element_count(op.domain()));
    op.adjoint(op.context().upload(y), x);
    return op.context().download(x);
}

} // namespace reconcl::test
