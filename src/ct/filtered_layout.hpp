#pragma once

#include "ct/coverage.hpp"
#include "runtime/integers.hpp"

#include <cmath>

namespace reconcl::ct {

/// How the filter leaves its rows for the back-projector: (view, slice, column), over the columns
/// of the scanned circle and a margin, so that the back-projector checks no bounds.
struct FilteredLayout {
    /// The widest vector, which is also the farthest that a schedule reads past the circle.
    static constexpr std::size_t lanes = 16;
    /// Schedules sum whole blocks of slices, and so read up to this many rows past the last.
    static constexpr std::size_t spare_rows = 16;

    FilteredLayout(const Geometry& geometry, const Coverage& coverage)
        : views(geometry.angles.size()),
          first_column(std::floor(*geometry.detector.center_column - coverage.radius) - lanes - 1),
          // An odd number of cache lines spreads the rows over the cache's sets.
          columns(round_up(static_cast<std::size_t>(2 * coverage.radius) + 2 * lanes + 4, lanes) |
                  lanes) {}

    [[nodiscard]] std::size_t size(std::size_t slices) const {
        return (views * slices + spare_rows) * columns;
    }

    std::size_t views;
    double first_column; ///< The detector column, a whole number, at which a row starts.
    std::size_t columns;
};

} // namespace reconcl::ct
