#pragma once

#include <reconcl/broadcast.hpp>
#include <reconcl/export.hpp>
#include <reconcl/operators/in_place_operator.hpp>

namespace reconcl {

/// y = weights * x, element by element. The weights repeat along their axes of size 1 and along
/// missing first axes. Weight is T or float.
template <class T, class Weight = T> class RECONCL_API Diagonal final : public InPlaceOperator<T> {
public:
    Diagonal(const Context& context, const Shape& shape, Array<Weight> weights,
             const Shape& weights_shape);

    /// They can be overwritten between calls.
    [[nodiscard]] View<Weight> weights() { return weights_.view(); }

    [[nodiscard]] std::size_t memory_bytes() const override;

private:
    void apply_forward(View<const T> x, View<T> y) override;
    void apply_adjoint(View<const T> y, View<T> x) override;
    void apply_normal(View<const T> x, View<T> result) override;

    Array<Weight> weights_;
    BroadcastProduct<T, Weight> product_;
};

/// Real weights: 1 where a point is sampled, and 0 elsewhere.
template <class T> using SamplingMask = Diagonal<T, float>;

extern template class Diagonal<float>;
extern template class Diagonal<Complex>;
extern template class Diagonal<Complex, float>;

} // namespace reconcl
