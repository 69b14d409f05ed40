#pragma once

#include <reconcl/context.hpp>
#include <reconcl/export.hpp>
#include <reconcl/shape.hpp>

#include <memory>

namespace reconcl {

namespace detail {
class StretchSchedule;
}

/// White Gaussian noise, made on the device. An element's value depends only on the seed and its
/// index, so it is the same on every device up to rounding.
class RECONCL_API GaussianNoise {
public:
    explicit GaussianNoise(const Context& context);

    /// Adds noise of that standard deviation.
    void add(View<float> data, float deviation, std::uint64_t seed) const;
    /// The real and imaginary parts each get half of the variance.
    void add(View<Complex> data, float deviation, std::uint64_t seed) const;

private:
    std::shared_ptr<const detail::StretchSchedule> schedule_;
    Kernel kernel_;
};

} // namespace reconcl
