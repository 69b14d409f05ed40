#pragma once

#include <reconcl/shape.hpp>

#include <numeric>
#include <vector>

namespace reconcl {

/// The axes of a range as a list, which is how plans take them.
inline std::vector<std::size_t> list_axes(Range range) {
    std::vector<std::size_t> axes(range.size());
    std::iota(axes.begin(), axes.end(), range.first);
    return axes;
}

} // namespace reconcl
