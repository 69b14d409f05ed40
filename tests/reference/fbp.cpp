#include "reference/fbp.hpp"

#include <cmath>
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

/// Columns -1 to n of the filtered row.
std::vector<double> convolve(std::span<const float> row, const std::vector<double>& taps) {
    std::vector<double> filtered(row.size() + 2);
    for (std::size_t i = 0; i < filtered.size(); ++i) {
        for (std::size_t j = 0; j < row.size(); ++j) {
            filtered[i] += row[j] * taps[i > j ? i - j - 1 : j + 1 - i];
        }
    }
    return filtered;
}

} // namespace

std::vector<double> fbp(std::span<const float> projections, const ct::Geometry& geometry,
                        const ct::FbpOptions& options) {
    const auto full = ct::with_defaults(geometry);
    const auto [views, rows, columns] = full.projection_shape();
    const auto [width, height, depth] = full.volume.size;
    const double pitch = full.detector.pitch[0];
    const double center = *full.detector.center_column;
    const double radius = std::min(center + 0.5, double(columns) - 0.5 - center) * pitch;

    std::vector<double> taps(columns + 1);
    for (std::size_t n = 0; n < taps.size(); ++n) {
        taps[n] = impulse_response(options.filter, double(n)) * pi / double(views) / pitch;
    }
    std::vector<double> volume(rows * height * width);
    for (std::size_t line = 0; line < views * rows; ++line) {
        const auto filtered = convolve(projections.subspan(line * columns, columns), taps);
        const double cosine = std::cos(full.angles[line / rows] * pi / 180);
        const double sine = std::sin(full.angles[line / rows] * pi / 180);
        for (std::size_t pixel = 0; pixel < height * width; ++pixel) {
            const std::size_t j = pixel / width;
            const double x = (double(pixel % width) - double(width - 1) / 2) * full.volume.voxel[0];
            const double y = (double(j) - double(height - 1) / 2) * full.volume.voxel[1];
            if (x * x + y * y <= radius * radius) {
                const double exact = 1 + center + (x * cosine + y * sine) / pitch;
                const double place =
                    options.interpolation == ct::Interpolation::nearest ? std::round(exact) : exact;
                const auto left = std::min(std::size_t(place), columns);
                volume[line % rows * height * width + pixel] +=
                    std::lerp(filtered[left], filtered[left + 1], place - double(left));
            }
        }
    }
    return volume;
}

} // namespace reconcl::reference
