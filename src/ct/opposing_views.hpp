#pragma once

#include <span>
#include <vector>

namespace reconcl::ct {

/// The projection at some angle, as a weighted sum of measured views.
using Blend = std::vector<std::pair<std::size_t, double>>;

/// Two projections half a turn apart.
struct OpposingViews {
    Blend front;
    Blend back;
};

/// At most `most` pairs, spread over the scan. There are none if the scan falls short of a half
/// turn or its steps are too coarse to interpolate.
[[nodiscard]] std::vector<OpposingViews> find_opposing_views(std::span<const double> degrees,
                                                             std::size_t most);

} // namespace reconcl::ct
