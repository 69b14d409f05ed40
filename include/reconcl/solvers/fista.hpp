#pragma once

#include <reconcl/export.hpp>
#include <reconcl/solvers/power_iteration.hpp>
#include <reconcl/solvers/proximal.hpp>

namespace reconcl {

/// Minimises |A x - b|^2 / 2 + g(x) by accelerated proximal gradient steps (Beck and Teboulle,
/// SIAM J. Imaging Sci. 2, 2009). An iteration is one normal() and one proximal map, and the
/// residual is the length of its step over that of x. It holds two arrays of x's size.
///
/// Momentum amplifies the errors of an iterative proximal map, so with one it is dropped whenever
/// the steps grow, and held lower from then on.
template <class T> class RECONCL_API Fista final : public SpectralSolver<T> {
public:
    /// `penalty` is g, and may be null.
    Fista(OperatorPtr<T> op, std::shared_ptr<ProximalMap<T>> penalty);

    /// `adjoint_data` is A^H b.
    SolverResult solve_normal(View<const T> adjoint_data, View<T> x,
                              const SolverOptions& options = {});

private:
    std::shared_ptr<ProximalMap<T>> penalty_;
    View<T> extrapolated_, spare_;
};

extern template class Fista<float>;
extern template class Fista<Complex>;

} // namespace reconcl
