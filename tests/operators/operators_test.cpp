#include "reference/arrays.hpp"
#include "support/operator_checks.hpp"

#include <reconcl/operators/algebra.hpp>
#include <reconcl/operators/centered_fft.hpp>
#include <reconcl/operators/finite_difference.hpp>
#include <reconcl/operators/matrix.hpp>
#include <reconcl/operators/multiply_sum.hpp>

namespace reconcl::test {
namespace {

using reference::Signal;
using reference::widened;

/// Succeeds if the operator is consistent, and its forward() is `expected`.
template <class T>
::testing::AssertionResult matches(LinearOperator<T>& op,
                                   const std::function<Signal(const Signal&)>& expected) {
    const auto x = random_values<T>(op.domain(), 1);
    auto consistent = is_consistent(op);
    return !consistent ? consistent
                       : within(relative_error(forward_of(op, x), expected(widened(x))), 2e-6)
                             << " for " << op.name() << " of " << to_string(op.domain());
}

/// The library's own FFT compiles once for all sizes.
Context sweep_context() {
    return Context(context().device(), {.tuning = {{"fft", {{"VKFFT", 0}}}}});
}

Shape drawn_shape(std::size_t rank) {
    Shape shape(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
        shape[axis] = Draw::size(1, axis + 1 == rank ? 37 : 5);
    }
    return shape;
}

Shape with_drawn_ones(Shape shape) {
    for (std::size_t& size : shape) {
        size = Draw::size(0, 2) == 0 ? 1 : size;
    }
    return shape;
}

Signal weighted_sum(std::complex<double> a, Signal x, std::complex<double> b, const Signal& y) {
    for (std::size_t i = 0; i < x.size(); ++i) {
        x[i] = a * x[i] + b * y[i];
    }
    return x;
}

/// An operator with random weights, and the same in float64.
template <class T> struct Known {
    OperatorPtr<T> op;
    std::function<Signal(const Signal&)> reference;
};

template <class T>
Known<T> multiply_sum(const Shape& weights_shape, const Shape& domain, const Shape& range,
                      const Context& device = context()) {
    const auto weights = random_values<T>(weights_shape, 2);
    return {std::make_shared<MultiplySum<T>>(device, domain, range, device.upload(weights),
                                             weights_shape),
            [=](const Signal& x) {
                return reference::multiply_sum(widened(weights), weights_shape, x, domain, range);
            }};
}

template <class T, class Weight = T>
Known<T> diagonal(const Shape& weights_shape, const Shape& shape,
                  const Context& device = context()) {
    const auto weights = random_values<Weight>(weights_shape, 3);
    return {
        std::make_shared<Diagonal<T, Weight>>(device, shape, device.upload(weights), weights_shape),
        [=](const Signal& x) {
            return reference::multiply_sum(widened(weights), weights_shape, x, shape, shape);
        }};
}

template <class T>
Known<T> differences(const Shape& shape, const std::vector<DifferenceAxis>& axes,
                     const Context& device = context()) {
    return {std::make_shared<FiniteDifference<T>>(device, shape, axes),
            [=](const Signal& x) { return reference::differences(x, shape, axes); }};
}

template <class T>::testing::AssertionResult matches(const Known<T>& known) {
    return matches(*known.op, known.reference);
}

template <class T> class Operators : public ::testing::Test {};
using Elements = ::testing::Types<float, Complex>;
TYPED_TEST_SUITE(Operators, Elements);

TYPED_TEST(Operators, MultiplySumTakesAnyPatternOfRepeatedAndSummedAxes) {
    EXPECT_TRUE(holds_for(60, [] {
        const Shape whole = drawn_shape(4);
        return matches(multiply_sum<TypeParam>(with_drawn_ones(whole), with_drawn_ones(whole),
                                               with_drawn_ones(whole)));
    }));
    EXPECT_TRUE(matches(multiply_sum<TypeParam>({2, 3, 4101}, {2, 1, 4101}, {1, 3, 4101})));
}

TYPED_TEST(Operators, DiagonalsAndMasksRepeatTheirWeights) {
    EXPECT_TRUE(matches(diagonal<TypeParam>({3, 1, 19}, {3, 5, 19})));
    EXPECT_TRUE(matches(diagonal<TypeParam, float>({1, 5, 1}, {3, 5, 19})));
}

TYPED_TEST(Operators, DifferencesTakeAnyAxesAndBoundaries) {
    EXPECT_TRUE(holds_for(60, [] {
        const std::size_t first = Draw::size(0, 2);
        return matches(differences<TypeParam>(
            drawn_shape(3), {{first, 1.5F, Draw::size(0, 1) == 1},
                             {(first + Draw::size(1, 2)) % 3, -1, Draw::size(0, 1) == 1}}));
    }));
    for (const std::size_t length : {16, 17, 32, 4097}) {
        EXPECT_TRUE(matches(differences<TypeParam>({2, length}, {{0}, {1}})));
        EXPECT_TRUE(matches(differences<TypeParam>({2, length, 1}, {{2}, {1, 1, true}})));
    }
}

TYPED_TEST(Operators, AlgebraFollowsItsParts) {
    using T = TypeParam;
    const Shape shape{5, 7};
    const auto a = diagonal<T>(shape, shape);
    const auto b = multiply_sum<T>({1, 7}, shape, shape);
    const auto d = differences<T>(shape, {{0}, {1}});
    const T factor = random_values<T>({1}, 4).front();

    EXPECT_TRUE(matches(*chain<T>({d.op, a.op, a.op, b.op, a.op}), [&](const Signal& x) {
        return d.reference(a.reference(a.reference(b.reference(a.reference(x)))));
    }));
    EXPECT_TRUE(matches(
        *sum<T>({a.op, scale(factor, b.op), identity<T>(context(), shape)}), [&](const Signal& x) {
            return weighted_sum(1, weighted_sum(1, a.reference(x), factor, b.reference(x)), 1, x);
        }));
    const auto stacked = stack<T>({scale(factor, a.op), d.op});
    EXPECT_TRUE(matches(*stacked, [&](const Signal& x) {
        Signal y = weighted_sum(factor, a.reference(x), 0, x);
        const Signal second = d.reference(x);
        y.insert(y.end(), second.begin(), second.end());
        return y;
    }));
    EXPECT_EQ(stacked->range(), Shape{105});
    EXPECT_EQ(stack<T>({a.op, b.op})->range(), (Shape{2, 5, 7}));

    const auto turned = adjoint(d.op);
    const auto y = random_values<T>(d.op->range(), 5);
    EXPECT_TRUE(is_consistent(*turned));
    EXPECT_EQ(forward_of(*turned, y), adjoint_of(*d.op, y));
}

TYPED_TEST(Operators, MatrixMatchesSumsWithAndWithoutItsGramMatrix) {
    using T = TypeParam;
    for (const Shape& size : {Shape{13, 7, 3}, Shape{4, 9, 1}}) {
        const Shape entries_shape{size[0], size[1], 1};
        auto entries = random_values<T>(entries_shape, 6);
        const auto product = [&](const Signal& x) {
            return reference::multiply_sum(widened(entries), entries_shape, x,
                                           {1, size[1], size[2]}, {size[0], 1, size[2]});
        };
        Matrix<T> matrix(context(), context().upload(entries), size[0], size[1], size[2]);
        EXPECT_TRUE(matches(matrix, product));
        entries = random_values<T>(entries_shape, 7);
        matrix.set_entries(context().upload(entries));
        EXPECT_TRUE(matches(matrix, product));

        auto y = context().upload(std::vector<T>(size[0] * size[2], NAN));
        const auto x = random_values<T>(matrix.domain(), 8);
        matrix.forward(context().upload(x), y);
        EXPECT_EQ(context().download(y), forward_of(matrix, x));
    }
}

TEST(FiniteDifference, SmallCaseOnPaper) {
    FiniteDifference<float> op(context(), {2, 3}, {{0}, {1, 2, true}});
    EXPECT_EQ(forward_of<float>(op, {1, 2, 4, 8, 16, 32}),
              (std::vector<float>{7, 14, 28, 0, 0, 0, 2, 4, -6, 16, 32, -48}));
    EXPECT_EQ(op.squared_norm(), 20);
}

TEST(FiniteDifference, HoldsOnNarrowerVectors) {
    if (context().profile() != Profile::cpu) {
        GTEST_SKIP() << "only the cpu profile has vectors";
    }
    for (const int lanes : {4, 8}) {
        const Context device(context().device(), {.tuning = {{"operators", {{"LANES", lanes}}}}});
        for (const std::size_t length : {3, 8, 13}) {
            EXPECT_TRUE(matches(differences<Complex>({3, length}, {{0}, {1, 1, true}}, device)));
        }
    }
}

TEST(CenteredFft, MatchesTheDirectSumAtEverySizeModulo4) {
    const Context device = sweep_context();
    for (std::size_t size = 1; size <= 8; ++size) {
        const Shape shape{size, 2, 15 - size};
        CenteredFft fft(device, shape, {0, 2});
        EXPECT_TRUE(matches(
            fft, [&](const Signal& x) { return reference::centered_dft(x, shape, {0, 2}); }));
    }
    EXPECT_TRUE(holds_for(20, [&] {
        const Shape shape = drawn_shape(3);
        const Shape mask_shape = with_drawn_ones(shape);
        CenteredFft fft(device, shape, {1, 2}, random_values<float>(mask_shape, 1), mask_shape);
        const auto mask = random_values<float>(mask_shape, 2);
        fft.set_mask(mask);
        return matches(fft, [&](const Signal& x) {
            return reference::multiply_sum(widened(mask), mask_shape,
                                           reference::centered_dft(x, shape, {1, 2}), shape, shape);
        });
    }));
}

TEST(Chain, CartesianSenseHoldsOneArrayOfCoilImagesAndStatesItsMemory) {
    const Context device = sweep_context();
    const Shape coils{1, 3, 9, 14};
    const auto maps = multiply_sum<Complex>({2, 3, 9, 14}, {2, 1, 9, 14}, coils, device);
    const auto mask = diagonal<Complex, float>({1, 1, 9, 1}, coils, device);
    const auto fft = std::make_shared<CenteredFft>(device, coils, std::vector<std::size_t>{2, 3});
    const std::size_t parts_bytes = device.statistics().bytes_in_use;

    const auto sense = chain<Complex>({mask.op, fft, maps.op});
    EXPECT_TRUE(matches(*sense, [&](const Signal& x) {
        return mask.reference(reference::centered_dft(maps.reference(x), coils, {2, 3}));
    }));
    EXPECT_EQ(sense->memory_bytes(), device.statistics().bytes_in_use);
    EXPECT_EQ(sense->memory_bytes() - parts_bytes, element_count(coils) * sizeof(Complex));
}

TEST(OperatorErrors, NameTheCause) {
    const auto refused = [](std::string_view words, const std::function<void()>& call) {
        return fails_with(ErrorCode::invalid_argument, words, call);
    };
    const auto wide = identity<float>(context(), {3, 4});
    const auto tall = identity<float>(context(), {4, 3});
    EXPECT_TRUE(
        refused("3 x 4 where identity has 4 x 3", [&] { (void)chain<float>({wide, tall}); }));
    EXPECT_TRUE(refused("4 x 3", [&] { (void)sum<float>({wide, tall}); }));
    EXPECT_TRUE(refused("missing", [&] { (void)stack<float>({wide, nullptr}); }));
    EXPECT_TRUE(refused("not finite", [&] { (void)scale(NAN, wide); }));
    EXPECT_TRUE(refused("equal or 1", [] { multiply_sum<float>({2, 3}, {1, 4}, {2, 4}); }));
    EXPECT_TRUE(refused("do not fit", [] { diagonal<float>({2, 3}, {1, 3}); }));
    EXPECT_TRUE(refused("no axis 2", [] { differences<float>({2, 3}, {{2}}); }));
    EXPECT_TRUE(refused("twice", [] { differences<float>({2, 3}, {{1}, {1}}); }));
    EXPECT_TRUE(refused("no axis 2", [] { CenteredFft(context(), {2, 3}, {2}); }));
    EXPECT_TRUE(refused("2^31", [] { MatrixProduct<float>(context(), {65536, 65536, 1}); }));
}

} // namespace
} // namespace reconcl::test
