#include "support/operator_checks.hpp"

#include "support/support.hpp"

#include <algorithm>

namespace reconcl::test {
namespace {

template <class T> using Call = void (LinearOperator<T>::*)(View<const T>, View<T>);

/// Runs one call between guard values, and notes in `faults` each rule that it breaks.
template <class T>
std::vector<T> guarded(LinearOperator<T>& op, Call<T> call, const std::vector<T>& input,
                       const Shape& output_shape, std::string& faults) {
    constexpr std::size_t guard = 3;
    const T marker(1e20F);
    const Context& device = op.context();
    const std::size_t output_size = element_count(output_shape);

    std::vector<T> before(input.size() + output_size + 3 * guard, marker);
    std::ranges::copy(input, before.begin() + guard);
    auto memory = device.upload(before);
    const View<T> output = memory.view().subview(input.size() + 2 * guard, output_size);

    const ContextStatistics start = device.statistics();
    (op.*call)(memory.view().subview(guard, input.size()), output);
    const ContextStatistics end = device.statistics();
    if (end.allocations != start.allocations || end.bytes_downloaded != start.bytes_downloaded ||
        end.programs_compiled + end.programs_from_disk !=
            start.programs_compiled + start.programs_from_disk) {
        faults += "a call allocated, compiled or downloaded; ";
    }

    std::vector<T> result = device.download(output);
    std::ranges::copy(result, before.begin() + input.size() + 2 * guard);
    (op.*call)(memory.view().subview(guard, input.size()), output);
    if (device.download(memory) != before) {
        faults += "a call did not repeat, gave NaN or wrote outside its output; ";
    }
    return result;
}

} // namespace

template <class T>
::testing::AssertionResult is_consistent(LinearOperator<T>& op, double tolerance) {
    op.prepare_normal();
    std::string faults;
    const auto x = random_values<T>(op.domain(), 11);
    const auto y = random_values<T>(op.range(), 12);
    const auto ax = guarded(op, &LinearOperator<T>::forward, x, op.range(), faults);
    const auto ahy = guarded(op, &LinearOperator<T>::adjoint, y, op.domain(), faults);
    const auto normal = guarded(op, &LinearOperator<T>::normal, x, op.domain(), faults);

    // Measured against the typical size of the product for a random y, which is |A x|, and not
    // against its bound |A x| |y|, under which a large operator could hide any error.
    const double scale = std::sqrt(inner_product(ax, ax).real() + inner_product(ahy, ahy).real());
    const double mismatch = std::abs(inner_product(ax, y) - inner_product(x, ahy));
    const double normal_error = relative_error(normal, adjoint_of(op, ax));
    return ::testing::AssertionResult(faults.empty() && mismatch <= tolerance * scale &&
                                      normal_error <= tolerance)
           << op.name() << " of " << to_string(op.domain()) << ": " << faults << "adjoint error "
           << mismatch / scale << ", normal error " << normal_error;
}

template ::testing::AssertionResult is_consistent(LinearOperator<float>&, double);
template ::testing::AssertionResult is_consistent(LinearOperator<Complex>&, double);

} // namespace reconcl::test
