#include "reference/diffraction.hpp"

#include <numbers>

namespace reconcl::reference {

using std::numbers::pi;

Signal angular_spectrum(const Signal& field, const Shape& shape, const holo::Optics& optics,
                        double distance, bool paraxial) {
    const double wavelength = optics.wavelength / optics.index;
    const auto sine = [&](std::size_t bin, std::size_t size, double pitch) {
        return wavelength * std::remainder(double(bin) / double(size), 1.0) / pitch;
    };
    Signal spectrum = dft(field, shape, {0, 1}, -1);
    for (std::size_t i = 0; i < spectrum.size(); ++i) {
        const double q = std::pow(sine(i % shape[1], shape[1], optics.pitch.x), 2) +
                         std::pow(sine(i / shape[1], shape[0], optics.pitch.y), 2);
        const double cosine = paraxial ? 1 - q / 2 : std::sqrt(std::max(1 - q, 0.0));
        spectrum[i] *= std::polar(q < 1 ? 1 / double(spectrum.size()) : 0.0,
                                  2 * pi * distance / wavelength * cosine);
    }
    return dft(spectrum, shape, {0, 1}, +1);
}

std::complex<double> rayleigh_sommerfeld(const Signal& field, const Shape& shape,
                                         const holo::Optics& optics, double distance, double x,
                                         double y) {
    const double k = 2 * pi * optics.index / optics.wavelength;
    std::complex<double> sum;
    for (std::size_t row = 0; row < shape[0]; ++row) {
        for (std::size_t column = 0; column < shape[1]; ++column) {
            const double r = std::hypot(x - double(column) * optics.pitch.x,
                                        y - double(row) * optics.pitch.y, distance);
            sum += field[row * shape[1] + column] * std::complex(1 / r, -k) *
                   std::polar(distance / (r * r), k * r);
        }
    }
    return sum * optics.pitch.x * optics.pitch.y / (2 * pi);
}

} // namespace reconcl::reference
