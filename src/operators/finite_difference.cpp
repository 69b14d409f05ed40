#include <reconcl/operators/finite_difference.hpp>

#include "core/elements.hpp"
#include "operators/differences.hpp"

#include <algorithm>

namespace reconcl {
namespace {

/// An empty list of axes is left for Differences to refuse, with the better message.
Shape field_shape(Shape shape, std::size_t axes) {
    shape.insert(shape.begin(), std::max<std::size_t>(axes, 1));
    return shape;
}

} // namespace

template <class T>
FiniteDifference<T>::FiniteDifference(const Context& context, const Shape& shape,
                                      const std::vector<DifferenceAxis>& axes)
    : LinearOperator<T>(context, "finite differences", shape, field_shape(shape, axes.size())),
      differences_(std::make_shared<detail::Differences>(
          context, this->name(), shape, axes,
          detail::Differences::Storage{.is_complex = detail::is_complex<T>})) {}

template <class T> void FiniteDifference<T>::apply_forward(View<const T> x, View<T> y) {
    differences_->forward(x.template as<float>(), y.template as<float>());
}

template <class T> void FiniteDifference<T>::apply_adjoint(View<const T> y, View<T> x) {
    differences_->adjoint(y.template as<float>(), x.template as<float>());
}

template <class T> double FiniteDifference<T>::squared_norm() const {
    return differences_->squared_norm();
}

template <class T> std::size_t FiniteDifference<T>::memory_bytes() const {
    return LinearOperator<T>::memory_bytes() + differences_->memory_bytes();
}

template class FiniteDifference<float>;
template class FiniteDifference<Complex>;

} // namespace reconcl
