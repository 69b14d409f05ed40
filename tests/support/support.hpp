// What most tests need. They run on the default device, so RECONCL_DEVICE and RECONCL_PROFILE
// point the one suite at any device and schedule.
#pragma once

#include <reconcl/context.hpp>
#include <reconcl/error.hpp>
#include <reconcl/shape.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

namespace reconcl::test {

/// One context for the whole test program, so that each kernel compiles once.
const Context& context();

/// Seeded, standard normal values.
std::vector<float> random_reals(std::size_t count, unsigned seed);
std::vector<Complex> random_complexes(std::size_t count, unsigned seed);

/// |actual - expected| / |expected| in the 2-norm. Unequal sizes give infinity.
template <class Actual, class Expected>
double relative_error(const Actual& actual, const Expected& expected) {
    if (actual.size() != expected.size()) {
        return std::numeric_limits<double>::infinity();
    }
    double difference = 0;
    double norm = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
        const std::complex<double> wanted(expected[i]);
        difference += std::norm(std::complex<double>(actual[i]) - wanted);
        norm += std::norm(wanted);
    }
    return difference == 0 ? 0 : std::sqrt(difference / norm);
}

/// The sum of conj(a[i]) b[i], in double.
template <class A, class B> std::complex<double> inner_product(const A& a, const B& b) {
    std::complex<double> sum;
    for (std::size_t i = 0; i < a.size(); ++i) {
        sum += std::conj(std::complex<double>(a[i])) * std::complex<double>(b.at(i));
    }
    return sum;
}

/// Succeeds if `call` throws an Error with that code and with `words` in its message.
::testing::AssertionResult fails_with(ErrorCode code, std::string_view words,
                                      const std::function<void()>& call);

/// Draws the inputs of one case of a property. RapidCheck shrinks them when the case fails.
struct Draw {
    /// A whole number from `low` to `high`, both included.
    [[nodiscard]] static std::size_t size(std::size_t low, std::size_t high);
    [[nodiscard]] static double real(double low, double high);
};

/// Succeeds if `property` succeeds for `cases` inputs from a fixed seed.
::testing::AssertionResult holds_for(int cases,
                                     const std::function<::testing::AssertionResult()>& property);

/// Succeeds if `error` is at most `limit`, which a NaN is not.
::testing::AssertionResult within(double error, double limit);

/// A file under $RECONCL_TEST_DATA. Tests skip without it.
std::optional<std::filesystem::path> measured_data(std::string_view file);

/// An empty folder that goes away with the object.
class ScratchFolder {
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::filesystem::path operator/(std::string_view name) const {
        return path_ / name;
    }
    /// The names of its entries, sorted.
    [[nodiscard]] std::vector<std::string> names() const;

private:
    std::filesystem::path path_;
};

} // namespace reconcl::test
