#include "reference/fbp.hpp"

#include <cmath>
#include <complex>
#include <numbers>

namespace reconcl::reference {
namespace {

using std::numbers::pi;

double ramp(double n) {
    const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); };
    return sinc(n) / 2 - sinc(n / 2) * sinc(n / 2) / 4;
}

/// The closed forms of the windowed ramps.
double impulse_response(ct::Filter filter, double n) {
    switch (filter) {
    case ct::Filter::shepp_logan:
        return 2 / (pi * pi * (1 - 4 * n * n));
    case ct::Filter::cosine:
        return (ramp(n - 0.5) + ramp(n + 0.5)) / 2;
    case ct::Filter::hamming:
        return 0.54 * ramp(n) + 0.23 * (ramp(n - 1) + ramp(n + 1));
    case ct::Filter::hann:
        return 0.5 * ramp(n) + 0.25 * (ramp(n - 1) + ramp(n + 1));
    default:
        return ramp(n);
    }
}

/// `count` columns of the filtered row, from `first` on.
std::vector<double> convolve(std::span<const float> row, const std::vector<double>& taps,
                             long first, std::size_t count) {
    std::vector<double> filtered(count);
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j < row.size(); ++j) {
            filtered[i] += row[j] * taps.at(std::abs(first + long(i) - long(j)));
        }
    }
    return filtered;
}

template <class T>
std::complex<double> power_series(const std::vector<T>& terms, std::complex<double> z) {
    std::complex<double> sum;
    for (std::size_t i = terms.size(); i-- > 0;) {
        sum = sum * z + terms[i];
    }
    return sum;
}

/// interpolant_of(columns) gives a function of the place among those columns of a filtered row.
template <class InterpolantOf>
std::vector<double> sum_views(std::span<const float> projections, const ct::Geometry& geometry,
                              ct::Filter filter, long first, std::size_t count,
                              InterpolantOf interpolant_of) {
    const auto full = ct::with_defaults(geometry);
    const auto [views, rows, columns] = full.projection_shape();
    const auto [width, height, depth] = full.volume.size;
    const double pitch = full.detector.pitch[0];
    const double center = *full.detector.center_column;
    const double radius = std::min(center + 0.5, double(columns) - 0.5 - center) * pitch;

    std::vector<double> taps(columns + count + std::abs(first));
    for (std::size_t n = 0; n < taps.size(); ++n) {
        taps[n] = impulse_response(filter, double(n)) * pi / double(views) / pitch;
    }
    std::vector<double> volume(rows * height * width);
    for (std::size_t line = 0; line < views * rows; ++line) {
        const auto value_at = interpolant_of(
            convolve(projections.subspan(line * columns, columns), taps, first, count));
        const double cosine = std::cos(full.angles[line / rows] * pi / 180);
        const double sine = std::sin(full.angles[line / rows] * pi / 180);
        for (std::size_t pixel = 0; pixel < height * width; ++pixel) {
            const std::size_t j = pixel / width;
            const double x = (double(pixel % width) - double(width - 1) / 2) * full.volume.voxel[0];
            const double y = (double(j) - double(height - 1) / 2) * full.volume.voxel[1];
            if (x * x + y * y <= radius * radius) {
                volume[line % rows * height * width + pixel] +=
                    value_at(center - double(first) + (x * cosine + y * sine) / pitch);
            }
        }
    }
    return volume;
}

} // namespace

std::vector<double> fbp(std::span<const float> projections, const ct::Geometry& geometry,
                        const ct::FbpOptions& options) {
    const std::size_t columns = geometry.detector.columns;
    const bool nearest = options.interpolation == ct::Interpolation::nearest;
    return sum_views(projections, geometry, options.filter, -1, columns + 2,
                     [&](const std::vector<double>& filtered) {
                         return [filtered, nearest, columns](double exact) {
                             const double place = nearest ? std::round(exact) : exact;
                             const auto left = std::min(std::size_t(place), columns);
                             return std::lerp(filtered[left], filtered[left + 1],
                                              place - double(left));
                         };
                     });
}

std::vector<double> fourier_fbp(std::span<const float> projections, const ct::Geometry& geometry,
                                ct::Filter filter, RowCut cut) {
    const double step = 2 * pi / double(cut.period);
    return sum_views(projections, geometry, filter, long(cut.first), cut.columns,
                     [&](const std::vector<double>& filtered) {
                         // Samples k and -k together give twice the real part of one.
                         std::vector<std::complex<double>> samples(cut.period);
                         for (std::size_t k = 0; k < cut.period; ++k) {
                             const double phase = step * double(k);
                             const double gain =
                                 k == 0 ? 1 : 2 * std::pow(std::sin(phase / 2) / (phase / 2), 2);
                             samples[k] = gain / double(cut.period) *
                                          power_series(filtered, std::polar(1.0, -phase));
                         }
                         return [samples, step](double place) {
                             return power_series(samples, std::polar(1.0, step * place)).real();
                         };
                     });
}

} // namespace reconcl::reference
