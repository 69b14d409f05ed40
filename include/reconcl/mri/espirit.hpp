#pragma once

#include <reconcl/context.hpp>
#include <reconcl/shape.hpp>

namespace reconcl::mri {

struct EspiritOptions {
    std::size_t sets = 1;
    /// The window's width in k-space, cut to the calibration block's size on each axis.
    std::size_t kernel = 6;
    /// Squared singular values below this share of the largest belong to the null space.
    double threshold = 0.001;
    /// A map is zero where its eigenvalue is smaller.
    double crop = 0.8;
};

/// Coil maps by ESPIRiT (Uecker et al., Magn. Reson. Med. 71, 2014).
///
/// `calibration` is (coil, *block): fully sampled Cartesian k-space, from anywhere near the centre.
/// `maps` is (set, coil, *image), with unit norm over the coils wherever it is not cropped, and a
/// smooth phase. `block` and `image` are both (y, x) or both (z, y, x); an axis may have size 1.
void espirit(const Context& context, View<const Complex> calibration, std::size_t coils,
             const Shape& block, const Shape& image, View<Complex> maps,
             const EspiritOptions& options = {});

} // namespace reconcl::mri
