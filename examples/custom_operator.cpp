// An operator of your own, kernel included, inside the library's solvers: a few sharp spikes are
// smeared by a detector's afterglow, and FISTA with an l1 penalty finds them again.
#include <reconcl/reconcl.hpp>

#include <iostream>

namespace {

using reconcl::View;

constexpr std::string_view afterglow_source = R"(
// A direction of 1 sums earlier samples. The transpose, with -1, sums later ones.
KERNEL void afterglow(GLOBAL const float* input, GLOBAL float* output, int size, float decay,
                      int direction) {
    const int i = global_id(0);
    if (i >= size) {
        return;
    }
    float sum = 0.0f;
    float weight = 1.0f;
    for (int lag = 0; lag < TAPS; ++lag, weight *= decay) {
        const int source = i - direction * lag;
        if (source >= 0 && source < size) {
            sum += weight * input[source];
        }
    }
    output[i] = sum;
})";

/// y[i] = the sum over lags below 16 of decay^lag x[i - lag]
class Afterglow final : public reconcl::LinearOperator<float> {
public:
    Afterglow(const reconcl::Context& context, std::size_t size, float decay)
        : LinearOperator(context, "afterglow", {size}, {size}), decay_(decay),
          kernel_(context.compile("afterglow.cl", afterglow_source, {{"TAPS", 16}})
                      .kernel("afterglow")) {}

private:
    // The base class has checked the sizes.
    void apply_forward(View<const float> x, View<float> y) override { run(x, y, 1); }
    void apply_adjoint(View<const float> y, View<float> x) override { run(y, x, -1); }

    void run(View<const float> input, View<float> output, int direction) const {
        kernel_({.items = {input.size()}, .group = {64}}, input, output,
                static_cast<int>(input.size()), decay_, direction);
    }

    float decay_;
    reconcl::Kernel kernel_;
};

} // namespace

int main() try {
    constexpr std::size_t size = 1000;
    const reconcl::Context context;
    const auto afterglow = std::make_shared<Afterglow>(context, size, 0.8F);

    std::vector<float> spikes(size);
    for (const std::size_t place : {100, 103, 400, 401, 750}) {
        spikes[place] = 1;
    }
    const auto truth = context.upload(spikes);
    auto measured = context.allocate<float>(size);
    afterglow->forward(truth, measured);
    reconcl::GaussianNoise(context).add(measured.view(), 0.01F, 1);

    auto adjoint_data = context.allocate<float>(size);
    auto found = context.allocate<float>(size);
    afterglow->adjoint(measured, adjoint_data);
    reconcl::Fista<float> solver(
        afterglow, std::make_shared<reconcl::L1Norm<float>>(context, afterglow->domain(), 0.05F));
    const reconcl::SolverResult result =
        solver.solve_normal(adjoint_data, found, {.iterations = 500});
    result.throw_if_failed();

    reconcl::VectorAlgebra<float> algebra(context);
    algebra.combine(found, {{1, found}, {-1, truth}});
    const double error = algebra.norm(found) / algebra.norm(truth);
    std::cout << to_string(result.reason) << " after " << result.iterations
              << " iterations, with a relative error of " << error << '\n';
    return error < 0.05 ? 0 : 1;
} catch (const reconcl::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
