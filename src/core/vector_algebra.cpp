#include <reconcl/vector_algebra.hpp>

#include "core/elements.hpp"
#include "runtime/integers.hpp"
#include "runtime/planning.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace reconcl {
namespace {

using detail::float_count;

/// As in core/vector.cl.
struct Weights {
    std::array<float, 3> values{};
    std::int32_t terms = 0;
    std::int32_t second_has_ratio = 0;
};

template <class T> void check_operand(View<const T> input, View<T> result) {
    require_size("vector algebra: each input", input.size(), result.size());
    detail::require_same_or_apart("vector algebra", input.bytes(), result.bytes());
}

void check_scalar(View<const WideFloat> scalar) {
    require_size("vector algebra: a scalar", scalar.size(), 1);
}

} // namespace

template <class T> VectorAlgebra<T>::VectorAlgebra(const Context& context) : context_(context) {
    Defines tuning = context.tuning("vector");
    group_ = tuned_size(tuning, "GROUP");
    require(std::has_single_bit(group_), "the tuning value GROUP must be a power of two, not {}",
            group_);
    tile_ = group_ * tuned_size(tuning, "LANES") * tuned_size(tuning, "STEPS");
    sums_ = context.allocate<WideFloat>(tuned_size(tuning, "SUM_GROUPS") + 1);

    tuning.erase("SUM_GROUPS");
    const Program program = context.program("core/vector.cl", tuning);
    fill_ = program.kernel("fill");
    combine_ = program.kernel("combine");
    combine_and_measure_ = program.kernel("combine_and_measure");
    divide_ = program.kernel("divide");
    dot_ = program.kernel("dot_product");
    finish_sum_ = program.kernel("finish_sum");
}

template <class T> Grid VectorAlgebra<T>::grid_of(std::size_t groups) const {
    return {.items = {groups * group_}, .group = {group_}};
}

template <class T> Grid VectorAlgebra<T>::tile_grid(std::size_t floats) const {
    return grid_of(ceil_div(floats, tile_));
}

template <class T> auto VectorAlgebra<T>::shares_of(std::size_t floats) const -> Shares {
    const std::size_t share = round_up(std::max(ceil_div(floats, sums_.size() - 1), tile_), tile_);
    return {share, ceil_div(floats, share)};
}

template <class T>
void VectorAlgebra<T>::finish_sum(Shares shares, View<WideFloat> result, float weight,
                                  bool adds) const {
    check_scalar(result);
    WideFloat wide;
    wide.mantissa = std::frexp(weight, &wide.exponent);
    finish_sum_(grid_of(1), sums_, to_int(shares.groups), wide, adds ? 1 : 0, result);
}

template <class T> void VectorAlgebra<T>::fill(View<T> result, T value) const {
    const std::size_t floats = float_count(result);
    fill_(tile_grid(floats), result, floats, std::real(value),
          detail::is_complex<T> ? std::imag(value) : std::real(value));
}

template <class T>
void VectorAlgebra<T>::combine(View<T> result, std::initializer_list<Term> terms,
                               View<WideFloat> squared_norm) {
    launch_combine(result, terms, nullptr, squared_norm);
}

template <class T>
void VectorAlgebra<T>::add_scaled(View<T> result, Term x, const DeviceRatio& ratio, View<const T> y,
                                  View<WideFloat> squared_norm) {
    check_scalar(ratio.numerator);
    check_scalar(ratio.denominator);
    launch_combine(result, std::array{x, Term{ratio.factor, y}}, &ratio, squared_norm);
}

template <class T>
void VectorAlgebra<T>::launch_combine(View<T> result, std::span<const Term> terms,
                                      const DeviceRatio* ratio, View<WideFloat> squared_norm) {
    require(!terms.empty() && terms.size() <= 3,
            "vector algebra: combine takes 1 to 3 terms, not {}", terms.size());
    Weights weights{.terms = to_int(terms.size()), .second_has_ratio = ratio != nullptr};
    std::array<View<const T>, 3> inputs;
    for (std::size_t i = 0; i < terms.size(); ++i) {
        check_operand(terms[i].values, result);
        weights.values[i] = terms[i].weight;
        inputs[i] = terms[i].values;
    }
    const DeviceRatio scalars = ratio != nullptr ? *ratio : DeviceRatio();
    const std::size_t floats = float_count(result);
    if (squared_norm.empty()) {
        combine_(tile_grid(floats), result, floats, weights, inputs[0], inputs[1], inputs[2],
                 scalars.numerator, scalars.denominator);
        return;
    }
    const Shares shares = shares_of(floats);
    combine_and_measure_(grid_of(shares.groups), result, floats, weights, inputs[0], inputs[1],
                         inputs[2], scalars.numerator, scalars.denominator, shares.floats, sums_);
    finish_sum(shares, squared_norm);
}

template <class T>
void VectorAlgebra<T>::divide(View<float> result, View<const float> x, View<const float> y) const {
    check_operand(x, result);
    check_operand(y, result);
    divide_(tile_grid(result.size()), result, result.size(), x, y);
}

template <class T> auto VectorAlgebra<T>::sum_products(View<const T> x, View<const T> y) -> Shares {
    require_size("vector algebra: the second factor", y.size(), x.size());
    const Shares shares = shares_of(float_count(x));
    dot_(grid_of(shares.groups), x, y, float_count(x), shares.floats, sums_);
    return shares;
}

template <class T>
void VectorAlgebra<T>::dot(View<const T> x, View<const T> y, View<WideFloat> result) {
    finish_sum(sum_products(x, y), result);
}

template <class T>
void VectorAlgebra<T>::add_dot(float weight, View<const T> x, View<const T> y,
                               View<WideFloat> result) {
    finish_sum(sum_products(x, y), result, weight, true);
}

template <class T> double VectorAlgebra<T>::norm(View<const T> x) {
    const View<WideFloat> square = sums_.view().subview(sums_.size() - 1, 1);
    dot(x, x, square);
    return std::sqrt(context_.download(square).front().value());
}

template class VectorAlgebra<float>;
template class VectorAlgebra<Complex>;

} // namespace reconcl
