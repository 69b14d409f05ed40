// Compressed sensing: a square is measured on a quarter of the spokes that gridding would need.
#include <reconcl/reconcl.hpp>

#include <cmath>
#include <iostream>
#include <numbers>

namespace mri = reconcl::mri;
using std::numbers::pi;

namespace {

constexpr int size = 64;
constexpr int side = 25;

/// The Fourier transform along one axis of the square, at k cycles per field of view.
double spectrum(double k) {
    const double sum = k == 0 ? side : std::sin(pi * k * side / size) / std::sin(pi * k / size);
    return sum / std::sqrt(size);
}

} // namespace

int main() try {
    constexpr int spokes = 25;
    constexpr std::size_t samples = 2 * size;
    mri::Trajectory radial{.readouts = spokes, .samples = samples};
    mri::HostArray kspace{.shape = {spokes, samples, 1}};
    for (int spoke = 0; spoke < spokes; ++spoke) {
        for (int sample = -size; sample < size; ++sample) {
            const auto k = reconcl::Complex(0.5 * sample * std::polar(1.0, pi * spoke / spokes));
            radial.positions.insert(radial.positions.end(), {k.real(), k.imag(), 0});
            kspace.values.emplace_back(spectrum(k.real()) * spectrum(k.imag()));
        }
    }

    const reconcl::Context context;
    const auto [image, report] = mri::reconstruct(context, {.kspace = kspace, .trajectory = radial},
                                                  {.method = {.method = mri::Method::tv}});

    double squared_error = 0;
    for (int i = 0; i < size * size; ++i) {
        const int away = std::max(std::abs(i % size - size / 2), std::abs(i / size - size / 2));
        const double truth = away <= side / 2 ? 1 : 0;
        squared_error += std::pow(std::abs(image.values.at(i)) - truth, 2);
    }
    const double error = std::sqrt(squared_error) / side;
    std::cout << report.solution.iterations << " iterations leave a relative error of " << error
              << '\n';
    return error < 0.05 ? 0 : 1;
} catch (const reconcl::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
