#pragma once

#include <reconcl/shape.hpp>

#include <algorithm>

namespace reconcl::ct {

/// The runs of consecutive views whose means show the rings of a scan.
struct Arcs {
    static constexpr std::size_t most = 63;

    std::size_t views = 0;

    [[nodiscard]] std::size_t count() const { return std::min(views, most); }
    [[nodiscard]] std::size_t arc_of(std::size_t view) const { return view * count() / views; }
    [[nodiscard]] Range views_of(std::size_t arc) const {
        return {(arc * views + count() - 1) / count(), ((arc + 1) * views + count() - 1) / count()};
    }
};

} // namespace reconcl::ct
