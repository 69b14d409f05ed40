// The checks that every LinearOperator goes through.
#pragma once

#include <reconcl/operators/linear_operator.hpp>

#include <gtest/gtest.h>

#include <vector>

namespace reconcl::test {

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
