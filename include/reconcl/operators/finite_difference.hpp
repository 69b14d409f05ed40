#pragma once

#include <reconcl/export.hpp>
#include <reconcl/operators/linear_operator.hpp>

#include <memory>
#include <vector>

namespace reconcl {

namespace detail {
class Differences;
}

struct DifferenceAxis {
    std::size_t axis = 0;
    float weight = 1;      ///< Such as the reciprocal of the voxel size.
    bool periodic = false; ///< Otherwise the difference at the last index is zero.
};

/// Forward differences along one to four axes. The range has one more first axis, for them:
///
///     y[a][i] = weight[a] * (x[i + one step along axis a] - x[i])
template <class T> class RECONCL_API FiniteDifference final : public LinearOperator<T> {
public:
    FiniteDifference(const Context& context, const Shape& shape,
                     const std::vector<DifferenceAxis>& axes);

    /// An upper bound on the largest eigenvalue of the normal.
    [[nodiscard]] double squared_norm() const;

    [[nodiscard]] std::size_t memory_bytes() const override;

private:
    void apply_forward(View<const T> x, View<T> y) override;
    void apply_adjoint(View<const T> y, View<T> x) override;

    std::shared_ptr<const detail::Differences> differences_;
};

extern template class FiniteDifference<float>;
extern template class FiniteDifference<Complex>;

} // namespace reconcl
