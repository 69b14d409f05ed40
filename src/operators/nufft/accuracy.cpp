#include "operators/nufft/accuracy.hpp"

#include "runtime/fail.hpp"

#include <reconcl/fft.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace reconcl::detail {
namespace {

/// The error of an image whose energy all lies in a corner, where aliasing is worst and the
/// deapodisation magnifies rounding most.
double corner_error(const ImageAxes& image, const Accuracy& accuracy) {
    double aliased_power = 0;
    double rounding = 2e-7;
    for (std::size_t axis = 0; axis < image.rank; ++axis) {
        const std::size_t furthest = image.sizes[axis] / 2;
        const double edge =
            static_cast<double>(furthest) / static_cast<double>(accuracy.grid[axis]);
        aliased_power += std::pow(accuracy.window.aliasing(edge), 2);
        rounding *= std::sqrt(0.7 * accuracy.window.value(0)) / accuracy.window.transform(edge);
    }
    return std::hypot(std::sqrt(aliased_power), rounding, 1e-6);
}

/// The root mean square of a sum of one error for each axis, where the axes vary independently over
/// errors_along(axis). Their means add up in full.
template <class Errors> double combined_error(std::size_t rank, Errors errors_along) {
    double variance = 0;
    double bias = 0;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const std::vector<std::complex<double>> errors = errors_along(axis);
        const auto count = static_cast<double>(errors.size());
        const std::complex<double> mean = std::reduce(errors.begin(), errors.end()) / count;
        for (const std::complex<double> error : errors) {
            variance += std::norm(error - mean) / count;
        }
        bias += std::abs(mean);
    }
    return std::sqrt(variance + bias * bias);
}

/// Some fractions from 0 on that stand for all multiples of 1 / parts below 1, each mapped to an
/// error.
template <class ErrorAt>
std::vector<std::complex<double>> sampled_errors(std::size_t parts, ErrorAt error_at) {
    std::vector<std::complex<double>> errors(std::min<std::size_t>(parts, 8));
    for (std::size_t i = 0; i < errors.size(); ++i) {
        errors[i] = error_at(static_cast<double>(i) / static_cast<double>(errors.size()));
    }
    return errors;
}

/// In cycles per cell, of the voxel that lies `fraction` of the way along an axis.
double frequency_at(const ImageAxes& image, const Accuracy& accuracy, std::size_t axis,
                    double fraction) {
    const auto size = static_cast<double>(image.sizes[axis]);
    return (fraction * size - std::floor(size / 2)) / static_cast<double>(accuracy.grid[axis]);
}

/// The error of an even image when all points lie alike within their cells, as Cartesian ones may.
double lattice_error(const ImageAxes& image, const Accuracy& accuracy, double offset) {
    return combined_error(image.rank, [&](std::size_t axis) {
        return sampled_errors(image.sizes[axis], [&](double fraction) {
            return accuracy.window.error(frequency_at(image, accuracy, axis, fraction), offset);
        });
    });
}

/// The error of a corner voxel at Cartesian points. They take only a few places within a cell, so
/// some of the aliases add up in full.
double cartesian_corner_error(const ImageAxes& image, const Accuracy& accuracy) {
    const double first_offset = accuracy.window.width() % 2 == 0 ? 0 : 0.5;
    return combined_error(image.rank, [&](std::size_t axis) {
        const std::size_t size = image.sizes[axis];
        return sampled_errors(size / std::gcd(size, accuracy.grid[axis]), [&](double place) {
            return accuracy.window.error(frequency_at(image, accuracy, axis, 0),
                                         std::fmod(first_offset + place, 1));
        });
    });
}

Accuracy accuracy_for(const ImageAxes& image, double oversampling, std::size_t width) {
    Sizes grid{1, 1, 1};
    double least = oversampling * 2;
    for (std::size_t axis = 0; axis < image.rank; ++axis) {
        const auto size = static_cast<double>(image.sizes[axis]);
        grid[axis] = next_fast_size(
            std::max(width, static_cast<std::size_t>(std::ceil(oversampling * size))));
        least = std::min(least, static_cast<double>(grid[axis]) / size);
    }
    return {Window(width, least), grid};
}

} // namespace

double error_estimate(const ImageAxes& image, const Accuracy& accuracy) {
    return std::max({corner_error(image, accuracy), lattice_error(image, accuracy, 0),
                     lattice_error(image, accuracy, 0.5), cartesian_corner_error(image, accuracy)});
}

std::vector<Accuracy> accurate_choices(const ImageAxes& image, const NufftOptions& options) {
    if (options.width != 0 || options.oversampling != 0) {
        require(options.oversampling >= 1.125 && options.oversampling <= 4 &&
                    options.width >= Window::narrowest && options.width <= Window::widest,
                "NUFFT: give an oversampling from 1.125 to 4 together with a width from {} to {}, "
                "not {} and {}",
                Window::narrowest, Window::widest, options.oversampling, options.width);
        return {accuracy_for(image, options.oversampling, options.width)};
    }
    // Also lets through 1e-5 rounded to float.
    require(options.tolerance >= 0.999e-5 && options.tolerance < 1,
            "NUFFT: a tolerance of {} is out of reach: float32 allows 1e-5 or more, below 1",
            options.tolerance);
    std::vector<Accuracy> choices;
    std::size_t width = Window::narrowest;
    for (const double oversampling : {2.25, 2.0, 1.875, 1.75, 1.625, 1.5, 1.375, 1.25}) {
        for (; width <= Window::widest; ++width) {
            const Accuracy accuracy = accuracy_for(image, oversampling, width);
            // The first test is the quicker, and settles most cases.
            if (corner_error(image, accuracy) <= options.tolerance &&
                error_estimate(image, accuracy) <= options.tolerance) {
                choices.push_back(accuracy);
                break;
            }
        }
    }
    require(!choices.empty(), "NUFFT: a tolerance of {} is out of reach", options.tolerance);
    return choices;
}

} // namespace reconcl::detail
