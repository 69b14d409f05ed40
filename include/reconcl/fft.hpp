#pragma once

#include <reconcl/context.hpp>
#include <reconcl/export.hpp>
#include <reconcl/shape.hpp>

#include <memory>
#include <vector>

namespace reconcl {

namespace detail {
class AxisFft;
}

/// The smallest size at or above `size` with no prime factor but 2, 3, 5 and 7.
[[nodiscard]] RECONCL_API std::size_t next_fast_size(std::size_t size);

/// The discrete Fourier transform, in place, along some axes of a C-order array of any sizes:
///
///     forward: X[k] = sum over n of x[n] exp(-2 pi i k n / N)
///     inverse: x[n] = sum over k of X[k] exp(+2 pi i k n / N)
///
/// Neither is scaled, so `inverse` is the adjoint of `forward` and the pair multiplies by N. The
/// other axes are batches.
class RECONCL_API Fft {
public:
    Fft(const Context& context, const Shape& shape, const std::vector<std::size_t>& axes);
    /// Along every axis.
    Fft(const Context& context, const Shape& shape);

    void forward(View<Complex> data) const;
    void inverse(View<Complex> data) const;

    /// The device memory that the plan holds.
    [[nodiscard]] std::size_t memory_bytes() const;

private:
    Shape shape_;
    std::vector<std::shared_ptr<detail::AxisFft>> passes_;
};

/// Fft of a real array along its last `rank` axes. Of the last axis, N long, the spectrum keeps
/// the frequencies 0 to N / 2, as numpy.fft.rfftn does. Neither direction is scaled.
class RECONCL_API RealFft {
public:
    RealFft(const Context& context, const Shape& shape, std::size_t rank);

    [[nodiscard]] const Shape& spectrum_shape() const noexcept { return spectrum_shape_; }

    void forward(View<const float> signal, View<Complex> spectrum);
    /// Uses `spectrum` as work space, and leaves it changed.
    void inverse(View<Complex> spectrum, View<float> signal);

    [[nodiscard]] std::size_t memory_bytes() const;

private:
    void check_sizes(std::size_t signal, std::size_t spectrum) const;

    Context context_;
    Shape shape_;
    Shape spectrum_shape_;
    std::size_t length_;
    std::size_t rows_;
    Array<Complex> packed_;
    Array<Complex> roots_;
    Fft row_fft_;
    Fft column_fft_;
    Kernel widen_, narrow_, unpack_spectrum_, pack_spectrum_;
};

} // namespace reconcl
