// Operators made of other operators, which they share with the caller. Shapes that meet must be
// equal apart from axes of size 1; a flat shape also meets any shape of as many elements.
#pragma once

#include <reconcl/export.hpp>
#include <reconcl/operators/linear_operator.hpp>

#include <memory>
#include <vector>

namespace reconcl {

template <class T> using OperatorPtr = std::shared_ptr<LinearOperator<T>>;

template <class T>
[[nodiscard]] RECONCL_API OperatorPtr<T> identity(const Context& context, const Shape& shape);

/// chain<T>({A, B, C}) is A B C, so C acts first. Its normal is C^H B^H normal(A) B C.
template <class T>
[[nodiscard]] RECONCL_API OperatorPtr<T> chain(const std::vector<OperatorPtr<T>>& factors);

/// A + B + ...
template <class T>
[[nodiscard]] RECONCL_API OperatorPtr<T> sum(const std::vector<OperatorPtr<T>>& terms);

/// factor * A
template <class T>
[[nodiscard]] RECONCL_API OperatorPtr<T> scale(std::type_identity_t<T> factor,
                                               const OperatorPtr<T>& op);

/// x -> (A x, B x, ...), end to end. The range gains a first axis if the blocks' ranges are equal,
/// and is flat otherwise. The normal is the sum of the blocks' own.
template <class T>
[[nodiscard]] RECONCL_API OperatorPtr<T> stack(const std::vector<OperatorPtr<T>>& blocks);

/// A^H
template <class T> [[nodiscard]] RECONCL_API OperatorPtr<T> adjoint(const OperatorPtr<T>& op);

} // namespace reconcl
