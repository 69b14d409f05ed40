#pragma once

#include <reconcl/context.hpp>
#include <reconcl/holo/optics.hpp>

#include <span>

namespace reconcl::holo::detail {

/// How store_as in cl/angular_spectrum/pixels.cl writes a field: as Output, or added to the image.
enum class Form : int { complex, amplitude, intensity, phase, added };

[[nodiscard]] constexpr Form form_of(Output output) { return static_cast<Form>(output); }

/// The sizes of an image, as kernels take them.
struct ImageSize {
    explicit ImageSize(const Shape& shape);

    [[nodiscard]] std::size_t pixels() const { return static_cast<std::size_t>(width) * height; }

    int width;
    int height;
};

/// A program whose kernels follow cl/angular_spectrum/pixels.cl, with its family's tuning.
class PixelProgram {
public:
    /// `vectorised` is false for kernels that are written for one pixel per work-item.
    PixelProgram(const Context& context, std::string_view family, std::string_view file,
                 bool vectorised = true);

    [[nodiscard]] Kernel kernel(std::string_view name) const { return program_.kernel(name); }
    [[nodiscard]] Grid grid(ImageSize size) const;
    [[nodiscard]] std::size_t lanes() const {
        return static_cast<std::size_t>(defines_.at("LANES"));
    }

    /// Launches a kernel whose last two parameters are the image's width and height.
    template <class... Arguments>
    void run(const Kernel& kernel, ImageSize size, const Arguments&... arguments) const {
        kernel(grid(size), arguments..., size.width, size.height);
    }

private:
    Defines defines_;
    Program program_;
};

/// A number as the sum of two floats, which a kernel takes as a float2.
struct TwoFloats {
    explicit TwoFloats(double value)
        : high(static_cast<float>(value)), low(static_cast<float>(value - high)) {}

    float high;
    float low;
};

/// A table for lanes_of_table in cl/angular_spectrum/transfer.cl, padded to whole vectors.
[[nodiscard]] Array<float> upload_precise(const Context& context, std::span<const double> values,
                                          std::size_t lanes);

/// exp(2 pi i turns), exact for any number of whole turns.
[[nodiscard]] std::complex<double> phasor(double turns);

} // namespace reconcl::holo::detail
