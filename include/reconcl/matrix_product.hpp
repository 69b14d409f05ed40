#pragma once

#include <reconcl/context.hpp>
#include <reconcl/export.hpp>
#include <reconcl/shape.hpp>

#include <memory>

namespace reconcl {

namespace detail {
class Gemm;
}

enum class MatrixForm { plain, transpose, conjugate_transpose };

/// The sizes of C = op(A) op(B), where op(A) is rows x depth and op(B) is depth x columns.
struct MatrixProductLayout {
    std::size_t rows = 0;
    std::size_t columns = 0;
    std::size_t depth = 0;
    MatrixForm a = MatrixForm::plain;
    MatrixForm b = MatrixForm::plain;
};

/// A product of dense C-order matrices of float or Complex, each below 2^31 elements, on CLBlast
/// or cuBLAS. CLBlast compiles for some seconds when a process first plans one of each type.
template <class T> class RECONCL_API MatrixProduct {
public:
    MatrixProduct(const Context& context, const MatrixProductLayout& layout);

    /// c = op(a) op(b). `c` overlaps neither factor.
    void run(View<const T> a, View<const T> b, View<T> c) const;

    [[nodiscard]] std::size_t memory_bytes() const;

private:
    Context context_;
    MatrixProductLayout layout_;
    std::shared_ptr<detail::Gemm> gemm_;
};

extern template class MatrixProduct<float>;
extern template class MatrixProduct<Complex>;

} // namespace reconcl
