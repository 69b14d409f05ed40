#pragma once

#include <reconcl/ct/reconstruct.hpp>

#include <vector>

namespace reconcl::ct {

struct Slab {
    Range slices;
    Range rows;     ///< What is read: the slices' rows, and one more each side to repair them from.
    Range new_rows; ///< The slices' rows that no earlier slab had.
};

/// A job cut into slabs.
struct Slabs {
    std::vector<Slab> list;
    StackShape largest_input;
    StackShape largest_output;

    /// Of each kind of buffer: two, so that the host fills one while the device uses the other.
    [[nodiscard]] std::size_t buffers() const { return list.size() > 1 ? 2 : 1; }
};

/// The largest useful slabs that fit the memory budget. `geometry` has its defaults filled in.
[[nodiscard]] Slabs plan_slabs(const Context& context, const Geometry& geometry,
                               const ReconstructOptions& options);

} // namespace reconcl::ct
