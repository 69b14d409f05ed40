// What most workloads need to state a job and to judge its result.
#pragma once

#include "diagnostics/family.hpp"

#include <reconcl/shape.hpp>

#include <cmath>
#include <complex>
#include <vector>

namespace reconcl::diagnostics {

/// Seeded values, uniform in [-1, 1), and the same on every platform.
[[nodiscard]] std::vector<float> uniform_reals(std::size_t count, unsigned seed);
[[nodiscard]] std::vector<Complex> uniform_complexes(std::size_t count, unsigned seed);

/// Up to `count` indices below `size`: the first, the last, and others scattered between them.
[[nodiscard]] std::vector<std::size_t> sample_indices(std::size_t size, std::size_t count);

/// |actual - expected| / |expected| in the 2-norm, over the pairs that were added.
class RelativeError {
public:
    void add(std::complex<double> actual, std::complex<double> expected) {
        difference_ += std::norm(actual - expected);
        norm_ += std::norm(expected);
    }

    /// NaN if nothing was compared, which passes no tolerance.
    [[nodiscard]] double value() const { return std::sqrt(difference_ / norm_); }

private:
    double difference_ = 0;
    double norm_ = 0;
};

/// The case whose workload is Job(context, parameters...).
template <class Job, class... Parameters>
[[nodiscard]] Case make_case(std::string name, Parameters... parameters) {
    return {
        std::move(name),
        [... held = std::move(parameters)](const Context& context) -> std::unique_ptr<Workload> {
            return std::make_unique<Job>(context, held...);
        }};
}

} // namespace reconcl::diagnostics
