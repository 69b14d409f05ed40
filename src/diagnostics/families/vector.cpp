#include "diagnostics/families.hpp"
#include "diagnostics/known_answers.hpp"

#include <reconcl/vector_algebra.hpp>

namespace reconcl::diagnostics {
namespace {

/// The vector work of a solver's iteration, once through each kernel:
///
///     y = 4;   z = 2 x + y / 4;   z = x - <x, z> / |z|^2 z;   z = z / y
class SolverStep final : public Workload {
public:
    SolverStep(const Context& context, std::size_t size)
        : context_(context), algebra_(context), values_(uniform_reals(size, 1)),
          x_(context.upload(values_)), y_(context.allocate<float>(size)),
          z_(context.allocate<float>(size)), power_(context.allocate<WideFloat>(1)),
          product_(context.allocate<WideFloat>(1)) {}

    void run() override {
        algebra_.fill(y_, 4);
        algebra_.combine(z_, {{2, x_}, {0.25F, y_}}, power_);
        algebra_.dot(x_, z_, product_);
        algebra_.add_scaled(z_, {1, x_}, {product_, power_, -1}, z_);
        algebra_.divide(z_, z_, y_);
    }

    double error() override {
        run();
        double power = 0;
        double product = 0;
        for (const double x : values_) {
            power += (2 * x + 1) * (2 * x + 1);
            product += x * (2 * x + 1);
        }
        const auto z = context_.download(z_);
        RelativeError error;
        for (const std::size_t i : sample_indices(z.size(), 100'000)) {
            error.add(z[i], (values_[i] - product / power * (2.0 * values_[i] + 1)) / 4);
        }
        return error.value();
    }

    [[nodiscard]] double tolerance() const override { return 5e-6; }

    [[nodiscard]] Cost cost() const override {
        const auto size = static_cast<double>(values_.size());
        return {.units = size,
                .unit = "elements",
                .bytes = 12 * sizeof(float) * size,
                .flops = 11 * size};
    }

private:
    Context context_;
    VectorAlgebra<float> algebra_;
    std::vector<float> values_;
    Array<float> x_, y_, z_;
    Array<WideFloat> power_, product_;
};

std::vector<Case> cases(Scale scale) {
    const std::size_t large = scale == Scale::cpu ? 1U << 24U : 1U << 26U;
    const std::size_t size = scale == Scale::tiny ? 4101 : large;
    return {make_case<SolverStep>("solver step " + std::to_string(size), size)};
}

} // namespace

Family vector_family() {
    return {.name = "vector",
            .cases = cases,
            .hot_kernels = {"combine", "combine_and_measure", "dot_product"}};
}

} // namespace reconcl::diagnostics
