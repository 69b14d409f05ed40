#pragma once

#include <reconcl/export.hpp>
#include <reconcl/mri/sampling.hpp>
#include <reconcl/operators/centered_fft.hpp>
#include <reconcl/vector_algebra.hpp>

namespace reconcl::mri {

/// The SENSE model of Cartesian data (Pruessmann et al., Magn. Reson. Med. 42, 1999), with F the
/// centred unitary Fourier transform:
///
///     y[t, c] = mask[t] F (sum over sets s of S[s, c] x[t, s])
///
/// The domain is (frames, sets, *image) and the range (frames, coils, *image). With one set, a few
/// coils at a time pass through the work space. A Nufft with maps is its counterpart off the grid.
class RECONCL_API CartesianEncoding final : public LinearOperator<Complex> {
public:
    /// `work_bytes` bounds the work space, down to one coil. Zero leaves the choice to the plan.
    CartesianEncoding(const Context& context, const Sampling& sampling, std::size_t coils,
                      std::size_t sets = 1, std::uint64_t work_bytes = 0);

    /// The plan's own maps, (sets, coils, *image), for the caller to fill. They start as zeros.
    [[nodiscard]] View<Complex> maps() { return maps_; }
    /// Replaces the mask by another of the same shape.
    void set_mask(std::span<const float> mask) { fft_.set_mask(mask); }

    /// |A x - y|, without an array of y's size. It waits for the device.
    [[nodiscard]] double misfit(View<const Complex> x, View<const Complex> y);

    [[nodiscard]] std::size_t memory_bytes() const override;

private:
    void apply_forward(View<const Complex> x, View<Complex> y) override;
    void apply_adjoint(View<const Complex> y, View<Complex> x) override;
    void set_up_normal() override {}
    void apply_normal(View<const Complex> x, View<Complex> result) override;

    void expand(std::size_t pass, View<const Complex> x);
    void gather(std::size_t pass, View<Complex> x);
    /// Calls visit(part of the work space, its place in the range) for each frame.
    template <class Visit> void for_each_frame(std::size_t pass, Visit visit);

    std::size_t frames_;
    std::size_t coils_per_pass_;
    std::size_t passes_;
    CenteredFft fft_;
    BroadcastProduct<Complex> expand_, gather_;
    VectorAlgebra<Complex> algebra_;
    Array<Complex> maps_, work_, partial_sum_;
};

} // namespace reconcl::mri
