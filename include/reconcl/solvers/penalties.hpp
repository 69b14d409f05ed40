// The simple proximal maps.
#pragma once

#include <reconcl/export.hpp>
#include <reconcl/solvers/proximal.hpp>
#include <reconcl/vector_algebra.hpp>

namespace reconcl {

enum class L1Groups {
    elements,  ///< The sum of magnitudes.
    first_axis ///< The sum of Euclidean lengths along the first axis, as for joint sparsity.
};

/// weight * |x|_1, whose map is soft thresholding. Complex numbers keep their phase.
template <class T> class RECONCL_API L1Norm final : public ProximalMap<T> {
public:
    L1Norm(const Context& context, const Shape& shape, float weight,
           L1Groups groups = L1Groups::elements);

private:
    void apply_map(View<T> x, float strength) override;

    std::size_t members_;
    Grid grid_;
    Kernel shrink_;
};

/// weight * |x|^2 / 2
template <class T> class RECONCL_API SquaredL2Norm final : public ProximalMap<T> {
public:
    SquaredL2Norm(const Context& context, const Shape& shape, float weight);

    [[nodiscard]] std::size_t memory_bytes() const override { return algebra_.memory_bytes(); }

private:
    void apply_map(View<T> x, float strength) override;

    VectorAlgebra<T> algebra_;
};

/// The constraint that x is real and not negative. The weight has no effect.
template <class T> class RECONCL_API NonNegativity final : public ProximalMap<T> {
public:
    NonNegativity(const Context& context, const Shape& shape);

private:
    void apply_map(View<T> x, float strength) override;

    Grid grid_;
    Kernel clip_;
};

extern template class L1Norm<float>;
extern template class L1Norm<Complex>;
extern template class SquaredL2Norm<float>;
extern template class SquaredL2Norm<Complex>;
extern template class NonNegativity<float>;
extern template class NonNegativity<Complex>;

} // namespace reconcl
