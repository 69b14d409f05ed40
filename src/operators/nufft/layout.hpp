#pragma once

#include "operators/nufft/window.hpp"

#include <reconcl/operators/nufft.hpp>

#include <array>

namespace reconcl::detail {

/// Every edge of a bin or block is a multiple of this.
constexpr std::size_t shortest_edge = 4;

/// Sizes along x, y and z, with ones past the rank.
using Sizes = std::array<std::size_t, 3>;

[[nodiscard]] inline std::size_t volume(const Sizes& sizes) {
    return element_count({sizes.begin(), sizes.end()});
}

/// For a kernel's int4 parameter.
[[nodiscard]] std::array<int, 4> as_int4(const Sizes& sizes);

/// An image without its axes of size 1, along which the transform does nothing.
struct ImageAxes {
    explicit ImageAxes(const Shape& shape);

    std::size_t rank = 0;
    Sizes sizes{1, 1, 1};
    Sizes columns{};              ///< Which of a point's coordinates belongs to each axis.
    std::size_t column_count = 0; ///< The coordinates of one point.
};

/// A periodic grid for some coils: (groups, z, y, x, coils).
struct CoilGrid {
    std::size_t rank = 0;
    Sizes sizes{1, 1, 1};
    std::size_t coils = 1;
    std::size_t groups = 1;

    [[nodiscard]] std::size_t coils_per_pass() const { return groups * coils; }
    [[nodiscard]] std::size_t size() const { return volume(sizes) * coils_per_pass(); }
};

/// All that is chosen about the gridding for one image size and number of points.
struct GriddingLayout {
    Window window;
    CoilGrid grid;
    Sizes bin{1, 1, 1};
    Sizes tile{1, 1, 1};
    /// Within a bin, points are sorted into blocks, so that successive footprints overlap.
    Sizes block{1, 1, 1};
    std::size_t points = 0;
    std::size_t points_per_task = 0; ///< A bin with more is split.
    double error_estimate = 0;
    double cost = 0; ///< Of one transform of the whole batch, in updates of a tile.

    [[nodiscard]] std::size_t spare_tiles() const { return (points - 1) / points_per_task; }
    [[nodiscard]] std::size_t spare_size() const {
        return spare_tiles() * volume(tile) * grid.coils_per_pass();
    }
    [[nodiscard]] std::size_t work_bytes() const {
        return (grid.size() + spare_size()) * sizeof(Complex);
    }
};

/// The cheapest layout that meets the options.
[[nodiscard]] GriddingLayout choose_layout(const Context& context, const ImageAxes& image,
                                           std::size_t points, const NufftOptions& options);

/// The work space that a plan should stay within.
[[nodiscard]] std::size_t work_limit(const Context& context, const NufftOptions& options);

/// How many groups of `grid` to take in one pass, given the bytes that one group needs.
[[nodiscard]] std::size_t groups_per_pass(const Defines& tuning, std::size_t all_groups,
                                          std::size_t group_bytes, std::size_t limit);

/// The cost, as in GriddingLayout, of padding and transforming a batch of images.
[[nodiscard]] double fft_cost(const Defines& tuning, const Sizes& image, const CoilGrid& grid,
                              std::size_t batch);

} // namespace reconcl::detail
