#pragma once

#include <reconcl/export.hpp>
#include <reconcl/solvers/dual_term.hpp>
#include <reconcl/solvers/power_iteration.hpp>

namespace reconcl {

/// Minimises |A x - b|^2 / 2 + sum over i of f_i(K_i x) + g(x) by the method of Chambolle and
/// Pock (J. Math. Imaging Vis. 40, 2011).
///
/// The dual variable of the data term is always A u - b for a running average u of the iterates.
/// Keeping u instead needs no array of b's size, and makes an iteration one normal(). The residual
/// is the last change of x over its length. The solver holds two arrays of x's size.
template <class T> class RECONCL_API PrimalDual final : public SpectralSolver<T> {
public:
    /// `penalty` is g, and may be null.
    PrimalDual(OperatorPtr<T> op, std::vector<std::shared_ptr<DualTerm<T>>> terms,
               std::shared_ptr<ProximalMap<T>> penalty = nullptr);

    /// The data term's dual step in iteration k is balance + 1 / k, and the step of x is inversely
    /// proportional to that. The default, 0.1, suits undersampled data. Take more if A is well
    /// conditioned or the penalties dominate, and less for very long runs on ill-conditioned
    /// problems.
    void set_balance(double balance);

    /// `adjoint_data` is A^H b. A warm start also keeps the terms' dual variables.
    SolverResult solve_normal(View<const T> adjoint_data, View<T> x,
                              const SolverOptions& options = {});

private:
    void ascend_terms(View<const T> extrapolated, double primal_step);

    std::vector<std::shared_ptr<DualTerm<T>>> terms_;
    std::shared_ptr<ProximalMap<T>> penalty_;
    double balance_ = 0.1;
    View<T> average_, spare_;
};

extern template class PrimalDual<float>;
extern template class PrimalDual<Complex>;

} // namespace reconcl
