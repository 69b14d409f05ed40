#pragma once

#include <reconcl/export.hpp>
#include <reconcl/matrix_product.hpp>
#include <reconcl/operators/linear_operator.hpp>

namespace reconcl {

/// y = M x for a dense C-order matrix, from (columns, batch) to (rows, batch). The normal takes
/// one product with the Gram matrix M^H M wherever that is cheaper than two with M.
template <class T> class RECONCL_API Matrix final : public LinearOperator<T> {
public:
    Matrix(const Context& context, Array<T> entries, std::size_t rows, std::size_t columns,
           std::size_t batch = 1);

    /// Copies in another matrix of the same size, and allocates nothing.
    void set_entries(View<const T> entries);

    [[nodiscard]] std::size_t memory_bytes() const override;

private:
    struct Gram {
        Array<T> entries;
        MatrixProduct<T> form;
        MatrixProduct<T> apply;
    };

    void apply_forward(View<const T> x, View<T> y) override;
    void apply_adjoint(View<const T> y, View<T> x) override;
    void set_up_normal() override;
    void apply_normal(View<const T> x, View<T> result) override;
    void update_gram();

    Array<T> entries_;
    MatrixProduct<T> forward_;
    MatrixProduct<T> adjoint_;
    std::optional<Gram> gram_;
};

extern template class Matrix<float>;
extern template class Matrix<Complex>;

} // namespace reconcl
