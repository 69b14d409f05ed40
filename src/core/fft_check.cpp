#include "core/fft_check.hpp"

#include "core/fft_factors.hpp"
#include "runtime/planning.hpp"

#include <algorithm>

namespace reconcl::detail {

bool gives_known_answer(const Context& context, AxisFft& plan, AxisLayout layout) {
    const Program program = context.program("core/fft_probe.cl");
    const Kernel compare = program.kernel("compare_probe");
    const Grid grid = linear_grid(std::min<std::size_t>(layout.size(), 1U << 24U));

    // The offset puts the plan's addressing to the test as well.
    auto storage = context.allocate<Complex>(layout.size() + 1);
    const View<Complex> data = storage.view().subview(1, layout.size());
    const auto roots = context.upload(roots_of_unity(layout.length));
    auto wrong = context.upload(std::vector{0});

    program.kernel("write_probe")(grid, data, layout.size(), layout.length, layout.inner, roots);
    plan.run(data, Direction::forward);
    compare(grid, data, layout.size(), layout.length, layout.inner, 1, roots, wrong);
    plan.run(data, Direction::inverse);
    compare(grid, data, layout.size(), layout.length, layout.inner, 0, roots, wrong);
    return context.download(wrong).front() == 0;
}

} // namespace reconcl::detail
