#pragma once

#include <reconcl/export.hpp>
#include <reconcl/fft.hpp>
#include <reconcl/operators/diagonal.hpp>

namespace reconcl {

/// The unitary Fourier transform with the origin at c = floor(N / 2) on both sides, along each of
/// `axes` and at any size:
///
///     y[k] = mask[k] N^(-1/2) sum over n of x[n] exp(-2 pi i (k - c) (n - c) / N)
///
/// With a mask, the normal is a circular convolution: it needs no centring, and no transform
/// along the axes on which the mask has size 1. That is much faster than a chain of the two.
class RECONCL_API CenteredFft final : public InPlaceOperator<Complex> {
public:
    CenteredFft(const Context& context, const Shape& shape, const std::vector<std::size_t>& axes);

    /// The mask holds any real weights, and repeats as those of a Diagonal do.
    CenteredFft(const Context& context, const Shape& shape, const std::vector<std::size_t>& axes,
                std::span<const float> mask, const Shape& mask_shape);

    /// Replaces the mask by another of the same shape, and allocates nothing on the device.
    void set_mask(std::span<const float> mask);

    [[nodiscard]] std::size_t memory_bytes() const override;

private:
    struct Axes {
        std::vector<std::size_t> masked; ///< Transformed axes along which the mask varies.
        std::vector<std::size_t> unmasked;
    };

    static Axes split(const Shape& shape, const std::vector<std::size_t>& axes,
                      const Shape& mask_shape);

    void apply_forward(View<const Complex> x, View<Complex> y) override;
    void apply_adjoint(View<const Complex> y, View<Complex> x) override;
    void apply_normal(View<const Complex> x, View<Complex> result) override;

    Shape mask_shape_;
    Axes axes_;
    Fft masked_fft_;
    Fft unmasked_fft_;
    Array<Complex> centering_;
    std::optional<BroadcastProduct<Complex>> center_;
    Array<float> mask_;
    Array<float> transfer_; ///< The squared mask, scaled and ordered for the plain FFT.
    std::optional<BroadcastProduct<Complex, float>> apply_mask_;
};

} // namespace reconcl
