// Where the coefficients of a transform lie. Nothing here needs a device.
#pragma once

#include "operators/wavelet/filters.hpp"

#include <reconcl/operators/wavelet.hpp>

namespace reconcl::detail {

using Axes = std::vector<std::size_t>;

struct WaveletLevel {
    Shape signal;    ///< What the level splits.
    Shape band;      ///< The shape of each of its bands.
    Shape high_band; ///< Where the high-pass side begins along each transformed axis.
};

struct WaveletLayout {
    /// Validates the options.
    WaveletLayout(const Shape& shape, const WaveletOptions& options);

    /// The first and the stop index of each stretch of coefficients that no band covers.
    [[nodiscard]] std::vector<std::size_t> padding(std::size_t longest_run) const;

    FilterBank filters;
    WaveletMode mode;
    Shape domain;
    Shape range;

    // In these, axes that are not transformed have been merged with their like.
    Axes axes;
    Shape coefficients;
    std::vector<WaveletLevel> levels; ///< The finest first.
};

[[nodiscard]] Shape dense_strides(const Shape& shape);

/// The offset of each element of a strided array, in C order.
[[nodiscard]] std::vector<std::size_t> element_offsets(const Shape& shape, const Shape& strides,
                                                       std::size_t first);

/// The offset of a band. Bit i of `band` is set if it is high-pass along axes[i].
[[nodiscard]] std::size_t band_offset(std::size_t band, const Axes& axes, const Shape& high_band,
                                      const Shape& strides);

} // namespace reconcl::detail
