#pragma once

#include <reconcl/context.hpp>
#include <reconcl/export.hpp>
#include <reconcl/stack.hpp>

#include <memory>

namespace reconcl::ct {

/// What is done to the projections of a scan beyond the flat field and the repair of dead pixels.
struct Corrections {};

/// Turns blocks (view, row, column) of counts into line integrals, in place:
///
///     p = -ln((counts - dark) / (flat - dark))
///
/// A pixel is dead where either difference is not positive or p is not finite. It is interpolated
/// from the live pixels on either side in its row; a wholly dead row comes from the rows next to it
/// in the block, or else is zero.
class RECONCL_API Corrector {
public:
    /// `largest` bounds the views x rows of a block.
    Corrector(const Context& context, StackShape largest);
    Corrector(Corrector&&) noexcept;
    Corrector& operator=(Corrector&&) noexcept;
    ~Corrector();

    [[nodiscard]] static std::size_t memory_bytes(StackShape largest);

    /// `flat` and `dark` are one frame (row, column) each.
    void correct(View<float> block, StackShape shape, View<const float> flat,
                 View<const float> dark);

    /// Only repairs, for a block that already holds line integrals.
    void repair(View<float> block, StackShape shape);

    /// How many pixels were dead in some rows of the latest block. Waits for the device.
    [[nodiscard]] std::size_t repaired_pixels(Range rows) const;

private:
    struct RECONCL_HIDDEN State;
    std::unique_ptr<State> state_;
};

} // namespace reconcl::ct
