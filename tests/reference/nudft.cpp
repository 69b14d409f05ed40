#include "reference/nudft.hpp"

#include <cmath>
#include <numbers>

namespace reconcl::reference {
namespace {

/// The row of the transform's matrix that belongs to one point.
Signal matrix_row(const float* point, const Shape& shape) {
    Signal row{1};
    for (const std::size_t length : shape) {
        const auto size = static_cast<double>(length);
        const double k = std::fmod(static_cast<double>(*point++), size);
        Signal wave;
        for (std::size_t n = 0; n < length; ++n) {
            const double turns = k * (static_cast<double>(n) - std::floor(size / 2)) / size;
            wave.push_back(std::polar(1 / std::sqrt(size), -2 * std::numbers::pi * turns));
        }
        Signal longer;
        longer.reserve(row.size() * length);
        for (const auto slow : row) {
            for (const auto fast : wave) {
                longer.push_back(slow * fast);
            }
        }
        row = std::move(longer);
    }
    return row;
}

} // namespace

Signal nudft(std::span<const float> points, const Shape& shape, std::span<const Complex> images) {
    const std::size_t count = points.size() / shape.size();
    const std::size_t voxels = element_count(shape);
    Signal samples(images.size() / voxels * count);
    for (std::size_t m = 0; m < count; ++m) {
        const Signal row = matrix_row(&points[m * shape.size()], shape);
        for (std::size_t image = 0; image * voxels < images.size(); ++image) {
            for (std::size_t n = 0; n < voxels; ++n) {
                samples[image * count + m] +=
                    row[n] * std::complex<double>(images[image * voxels + n]);
            }
        }
    }
    return samples;
}

Signal nudft_adjoint(std::span<const float> points, const Shape& shape,
                     std::span<const Complex> samples) {
    const std::size_t count = points.size() / shape.size();
    const std::size_t voxels = element_count(shape);
    Signal images(samples.size() / count * voxels);
    for (std::size_t m = 0; m < count; ++m) {
        const Signal row = matrix_row(&points[m * shape.size()], shape);
        for (std::size_t image = 0; image * count < samples.size(); ++image) {
            const std::complex<double> sample(samples[image * count + m]);
            for (std::size_t n = 0; n < voxels; ++n) {
                images[image * voxels + n] += std::conj(row[n]) * sample;
            }
        }
    }
    return images;
}

} // namespace reconcl::reference
