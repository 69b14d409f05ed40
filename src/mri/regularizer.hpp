#pragma once

#include <reconcl/mri/reconstructor.hpp>
#include <reconcl/solvers/solver.hpp>

namespace reconcl::mri {

/// What makes lambda independent of the scales of the data and the maps.
struct Scales {
    double adjoint = 0; ///< The root mean square of A^H W y.
    double gain = 0;    ///< The typical sum of the squared maps.
};

/// How a method finds lambda from the noise that the residual shows.
struct LambdaRule {
    double first = 0; ///< Until the first look at the residual.
    /// Lambda is factor * noise^power, as fitted to the best values of bench/mri_defaults.py.
    double factor = 0;
    double power = 1;
    /// Few coils let the image absorb their noise, so that less of it shows. For one coil, lambda
    /// is at least this many times the noise.
    double single_coil_factor = 0;
    double smallest = 0;

    [[nodiscard]] double operator()(double noise, std::size_t coils) const;
};

struct Iterations {
    std::size_t count = 0;
    double lambda = 0;
    Scales scales;
    /// Gives a better lambda from an early iterate. If it is empty, lambda stays.
    std::function<double(View<const Complex>)> revise;
    Progress progress;
};

/// An iterative method: a penalty with the solver that suits it.
class Regularizer {
public:
    Regularizer() = default;
    Regularizer(const Regularizer&) = delete;
    Regularizer& operator=(const Regularizer&) = delete;
    virtual ~Regularizer() = default;

    /// Tells of a new operator, with a bound on its squared norm, or zero if none is known.
    virtual void set_squared_norm(double /*bound*/) {}
    /// Returns the number of iterations that it took.
    virtual std::size_t solve(View<const Complex> adjoint_data, View<Complex> x,
                              const Iterations& iterations) = 0;
};

[[nodiscard]] LambdaRule lambda_rule(Method method);

/// Null for gridding.
[[nodiscard]] std::unique_ptr<Regularizer> make_regularizer(Method method,
                                                            const OperatorPtr<Complex>& encoding,
                                                            const Sampling& sampling,
                                                            double time_weight);

} // namespace reconcl::mri
