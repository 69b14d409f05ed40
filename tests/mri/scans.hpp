// Small simulated scans, made with the float64 references.
#pragma once

#include "reference/arrays.hpp"
#include "reference/nudft.hpp"
#include "support/kept_context.hpp"
#include "support/support.hpp"

#include <reconcl/mri/reconstruct.hpp>

#include <numbers>

namespace reconcl::test {

using Values = std::vector<Complex>;

/// Without VkFFT, which would compile for every size.
inline const Context& quick_context() {
    static const Context& quick =
        keep(Context(context().device(), {.tuning = {{"fft", {{"VKFFT", 0}}}}}));
    return quick;
}

inline Values narrowed(const reference::Signal& signal) { return {signal.begin(), signal.end()}; }

/// (count, y, x) of value(index, x + i y), where x and y run from -1 to 1.
inline Values painted(std::size_t count, const Shape& image,
                      const std::function<Complex(std::size_t, Complex)>& value) {
    const auto coordinate = [](std::size_t index, std::size_t size) {
        const auto half = static_cast<float>(size) / 2;
        return (static_cast<float>(index) - std::floor(half)) / half;
    };
    Values values;
    for (std::size_t i = 0; i < count * image[0] * image[1]; ++i) {
        values.push_back(
            value(i / (image[0] * image[1]), {coordinate(i % image[1], image[1]),
                                              coordinate(i / image[1] % image[0], image[0])}));
    }
    return values;
}

/// A disc with a brighter spot, which moves from frame to frame.
inline Values discs(const Shape& image, std::size_t frames = 1) {
    return painted(frames, image, [](std::size_t frame, Complex place) {
        const Complex spot(0.2F + 0.02F * static_cast<float>(frame), -0.3F);
        const float level =
            (std::abs(place) < 0.8F ? 1.0F : 0) + (std::abs(place - spot) < 0.25F ? 0.6F : 0);
        return std::polar(level, 0.3F * place.real());
    });
}

/// Coils on a circle, with unit norm over the coils.
inline Values ring_maps(const Shape& image, std::size_t coils) {
    return painted(coils, image, [coils](std::size_t coil, Complex place) {
        const auto field = [&](std::size_t index) {
            const float turn = static_cast<float>(index) / static_cast<float>(coils);
            return 1.0F / (place - std::polar(1.7F, 2 * std::numbers::pi_v<float> * turn));
        };
        float power = 0;
        for (std::size_t other = 0; other < coils; ++other) {
            power += std::norm(field(other));
        }
        return field(coil) / std::sqrt(power);
    });
}

/// Every `step`th line and eight in the centre. Each frame starts one line later.
inline mri::Sampling lines(const Shape& image, std::size_t step, std::size_t frames = 1) {
    mri::Sampling sampling{.image = image, .frames = frames, .mask_shape = {image[0], 1}};
    for (std::size_t i = 0; i < frames * image[0]; ++i) {
        const std::size_t line = i % image[0];
        const bool is_central = line + 4 >= image[0] / 2 && line < image[0] / 2 + 4;
        sampling.mask.push_back(is_central || (line + i / image[0]) % step == 0 ? 1 : 0);
    }
    return sampling;
}

/// By the golden angle, with readouts oversampled by half.
inline mri::Sampling spokes(std::size_t size, std::size_t count, std::size_t frames = 1) {
    mri::Sampling sampling{.image = {size, size}, .frames = frames};
    for (std::size_t spoke = 0; spoke < frames * count; ++spoke) {
        const Complex direction = std::polar(1.0F, 1.9416111F * static_cast<float>(spoke));
        for (std::size_t sample = 0; sample < 3 * size / 2; ++sample) {
            const Complex k = direction * ((static_cast<float>(sample) + 0.5F) / 1.5F -
                                           static_cast<float>(size) / 2);
            sampling.points.insert(sampling.points.end(), {k.imag(), k.real()});
        }
    }
    return sampling;
}

/// (frames, coils, samples) of images (frames, sets, *image).
inline Values simulate(const mri::Sampling& sampling, const Values& maps, const Values& images,
                       float noise = 0) {
    const std::size_t voxels = element_count(sampling.image);
    const std::size_t sets = images.size() / (sampling.frames * voxels);
    const std::size_t coils = maps.size() / (sets * voxels);
    const Values disturbance = random_complexes(sampling.frames * coils * sampling.samples(), 9);
    Shape shape = sampling.image;
    shape.insert(shape.begin(), coils);
    Shape mask_shape = sampling.mask_shape;
    mask_shape.insert(mask_shape.begin(), 1);
    Values kspace;
    for (std::size_t frame = 0; frame < sampling.frames; ++frame) {
        const mri::Sampling one = sampling.select(std::array{frame});
        const auto image = std::span(images).subspan(frame * sets * voxels, sets * voxels);
        reference::Signal data = reference::multiply_sum(
            reference::widened(maps), {sets, coils, voxels}, {image.begin(), image.end()},
            {sets, 1, voxels}, {1, coils, voxels});
        const std::vector<std::size_t> axes =
            shape.size() == 3 ? std::vector<std::size_t>{1, 2} : std::vector<std::size_t>{1, 2, 3};
        data = one.is_cartesian() ? reference::centered_dft(data, shape, axes)
                                  : reference::nudft(one.points, one.image, narrowed(data));
        for (std::size_t i = 0; i < data.size(); ++i) {
            data[i] += noise * disturbance[kspace.size() + i];
        }
        if (one.is_cartesian()) {
            data = reference::multiply_sum(reference::widened(one.mask), mask_shape, data, shape,
                                           shape);
        }
        kspace.insert(kspace.end(), data.begin(), data.end());
    }
    return kspace;
}

inline Values scaled(Values values, Complex factor) {
    for (Complex& value : values) {
        value *= factor;
    }
    return values;
}

} // namespace reconcl::test
