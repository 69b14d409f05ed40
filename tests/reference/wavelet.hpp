// The wavelet transform in float64, one axis and one band at a time.
#pragma once

#include "reference/dft.hpp"

#include <reconcl/operators/wavelet.hpp>

namespace reconcl::reference {

struct ShapedSignal {
    Shape shape;
    Signal values;
};

/// The coefficients in the layout of Wavelet. `options` must give the levels and the axes.
ShapedSignal wavelet_transform(const ShapedSignal& signal, const WaveletOptions& options);

} // namespace reconcl::reference
