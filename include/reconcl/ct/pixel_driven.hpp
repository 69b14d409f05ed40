#pragma once

#include <reconcl/ct/geometry.hpp>
#include <reconcl/export.hpp>
#include <reconcl/operators/linear_operator.hpp>

#include <memory>
#include <span>

namespace reconcl::ct {

/// The back-projector of FDK, without its filter, as an operator from volumes (z, y, x) to
/// projections (view, row, column) in any geometry. Its adjoint is the back-projection
///
///     x(voxel) = sum over views of V m_c m_r (s y / A)(where the voxel lands)
///
/// which interpolates bilinearly. V is a voxel's volume, A a pixel's area, m_c and m_r the voxel's
/// magnification along the columns and rows, and s the secant of a ray on the detector. With these
/// weights `forward`, the exact transpose, approximates line integrals.
///
/// The back-projection is fast, and smooth at any voxel size. `forward` is slower, and shows
/// moire where voxels are larger than pixels.
class RECONCL_API PixelDrivenProjector final : public LinearOperator<float> {
public:
    /// `views` picks some views of the geometry, in the order of the projections; none stands for
    /// all.
    PixelDrivenProjector(const Context& context, const Geometry& geometry,
                         std::span<const std::size_t> views = {});
    ~PixelDrivenProjector() override;

    [[nodiscard]] std::size_t memory_bytes() const override;

private:
    void apply_forward(View<const float> volume, View<float> projections) override;
    void apply_adjoint(View<const float> projections, View<float> volume) override;

    struct RECONCL_HIDDEN State;
    std::unique_ptr<State> state_;
};

} // namespace reconcl::ct
