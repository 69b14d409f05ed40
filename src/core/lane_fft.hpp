#pragma once

#include "runtime/backend.hpp"

#include <reconcl/context.hpp>

#include <vector>

namespace reconcl::detail {

/// exp(-2 pi i k / length) for k below `length`, rounded from double.
[[nodiscard]] std::vector<Complex> roots_of_unity(std::size_t length);

/// What transform_lanes in cl/core/fft_stages.cl needs for one length.
struct LaneFftTables {
    explicit LaneFftTables(std::size_t length);

    std::vector<int> radices;
    std::vector<int> places; ///< Where each frequency ends up.
    std::size_t largest_radix = 1;
};

/// The largest prime factor, or 1. The lane transform's time per element grows with it.
[[nodiscard]] std::size_t largest_prime_factor(std::size_t number);

/// Whether the tuning picks the lane transform for a length, and it is fast there.
[[nodiscard]] bool prefers_lane_fft(const Context& context, std::size_t length);

/// The part of a zero-padded transform that need not be done.
struct Pruning {
    /// The outer indices to transform. Empty stands for all.
    std::vector<int> blocks;
    /// Elements along the axis that the forward transform takes as zero, whatever they hold, and
    /// that the inverse may leave with any value.
    Range gap;
};

/// The library's own transform (cl/core/fft_lanes.cl): the schedule for CPUs, and the second route
/// wherever a driver miscompiles VkFFT.
[[nodiscard]] std::unique_ptr<AxisFft> plan_lane_fft(const Context& context, AxisLayout layout,
                                                     const Pruning& pruning = {});

} // namespace reconcl::detail
