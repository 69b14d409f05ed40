// The Fourier method beside the direct one, for arrays on the default device.
//
//     bench_ct_fourier [VIEWS SLICES COLUMNS [fourier]]      "fourier" leaves out the direct method
#include "timing.hpp"

#include "diagnostics/known_answers.hpp"

#include <reconcl/ct/fourier.hpp>

#include <fmt/core.h>

#include <cstdlib>

using namespace reconcl;

namespace {

struct Result {
    double plan_seconds = 0;
    double seconds = 0;
    std::uint64_t bytes = 0;
};

template <class Plan>
Result measure(const Context& context, const ct::Geometry& geometry, View<const float> projections,
               View<float> volume, int runs) {
    Result result;
    const std::uint64_t before = context.statistics().bytes_in_use;
    std::optional<ScopedTimer> timer(std::in_place, result.plan_seconds);
    Plan plan(context, geometry);
    timer.reset();
    result.bytes = context.statistics().bytes_in_use - before;
    result.seconds = bench::median_seconds(context, runs, [&] { plan.run(projections, volume); });
    return result;
}

void compare(const Context& context, StackShape shape, bool with_direct) {
    const auto [views, slices, columns] = shape;
    const ct::Geometry geometry{.detector = {.columns = columns, .rows = slices},
                                .angles = ct::even_angles(0, 180, views)};
    const auto projections =
        context.upload(diagnostics::uniform_reals(views * slices * columns, 1));
    auto volume = context.allocate<float>(slices * columns * columns);
    const Result fourier =
        measure<ct::FourierReconstructor>(context, geometry, projections, volume, 3);
    fmt::print("{:>20} {:9.3f} {:7.3f} {:6}", to_string(shape), fourier.seconds,
               fourier.plan_seconds, fourier.bytes >> 20U);
    if (with_direct) {
        const Result direct = measure<ct::FilteredBackprojector>(
            context, geometry, projections, volume, fourier.seconds > 0.3 ? 1 : 3);
        fmt::print(" {:9.3f} {:7.3f} {:6} {:6.1f}", direct.seconds, direct.plan_seconds,
                   direct.bytes >> 20U, direct.seconds / fourier.seconds);
    }
    fmt::print("\n");
}

} // namespace

int main(int count, char** words) {
    const Context context;
    fmt::print("{}\n{:>20} {:>9} {:>7} {:>6} {:>9} {:>7} {:>6} {:>6}\n", context.device().name,
               "views, slices, width", "Fourier s", "plan s", "MB", "direct s", "plan s", "MB",
               "ratio");
    if (count >= 4) {
        const auto number = [&](int i) { return std::strtoul(words[i], nullptr, 10); };
        compare(context, {number(1), number(2), number(3)}, count == 4);
        return 0;
    }
    for (const StackShape shape : {StackShape{1500, 32, 2048},
                                   {1500, 1, 2048},
                                   {901, 37, 613},
                                   {181, 32, 256},
                                   {3000, 8, 4096}}) {
        compare(context, shape, true);
    }
}
