#pragma once

#include <reconcl/holo/optics.hpp>

#include <numbers>
#include <vector>

namespace reconcl::diagnostics {

/// The paraxial beam whose field at distance zero is exp(-r^2 / waist^2) around (x, y), in metres
/// from the pixel floor(N / 2).
struct GaussianBeam {
    double wavelength = 0; ///< In the medium.
    double waist = 0;
    double x = 0;
    double y = 0;

    [[nodiscard]] std::vector<Complex> at(double distance, const Shape& shape,
                                          holo::Pitch pitch) const {
        using std::numbers::pi;
        const std::complex<double> growth(1, distance * wavelength / (pi * waist * waist));
        const auto profile = [&](std::size_t size, double step, double center) {
            std::vector<std::complex<double>> values;
            for (double n = -std::floor(static_cast<double>(size) / 2); values.size() < size; ++n) {
                values.push_back(std::exp(-std::pow((n * step - center) / waist, 2) / growth));
            }
            return values;
        };
        const auto axial = std::polar(1.0, 2 * pi * distance / wavelength) / growth;
        const auto along_x = profile(shape[1], pitch.x, x);
        std::vector<Complex> field;
        for (const auto row : profile(shape[0], pitch.y, y)) {
            for (const auto column : along_x) {
                // Subnormal floats would make a CPU's timings meaningless.
                const auto value = axial * row * column;
                field.emplace_back(std::norm(value) < 1e-30 ? 0 : value);
            }
        }
        return field;
    }
};

} // namespace reconcl::diagnostics
