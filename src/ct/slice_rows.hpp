#pragma once

#include <reconcl/ct/geometry.hpp>

namespace reconcl::ct {

/// The two detector rows that a parallel-beam slice lies between, and their weights, which are zero
/// beyond the detector. Kernels read it as a float4.
struct SliceRows {
    float lower = 0;
    float upper = 0;
    float lower_weight = 0;
    float upper_weight = 0;
};

/// `geometry` has its defaults filled in.
[[nodiscard]] SliceRows rows_of_slice(const Geometry& geometry, std::size_t slice);

} // namespace reconcl::ct
