#pragma once

#include <reconcl/broadcast.hpp>
#include <reconcl/export.hpp>
#include <reconcl/operators/linear_operator.hpp>

namespace reconcl {

/// y = weights * x, with x repeated along the domain's axes of size 1 and the product summed over
/// the range's, as in BroadcastProduct. Coil maps in several sets are
///
///     weights (set, coil, y, x),   domain (set, 1, y, x),   range (1, coil, y, x)
template <class T> class RECONCL_API MultiplySum final : public LinearOperator<T> {
public:
    MultiplySum(const Context& context, const Shape& domain, const Shape& range, Array<T> weights,
                const Shape& weights_shape);

    /// They can be overwritten between calls.
    [[nodiscard]] View<T> weights() { return weights_.view(); }

    [[nodiscard]] std::size_t memory_bytes() const override;

private:
    void apply_forward(View<const T> x, View<T> y) override;
    void apply_adjoint(View<const T> y, View<T> x) override;

    Array<T> weights_;
    BroadcastProduct<T> forward_;
    BroadcastProduct<T> adjoint_;
};

extern template class MultiplySum<float>;
extern template class MultiplySum<Complex>;

} // namespace reconcl
