#pragma once

#include "ct/prepared_scan.hpp"
#include "ct/slab_method.hpp"

#include <vector>

namespace reconcl::ct {

struct Slab {
    Range slices;
    Range rows;     ///< That the slices depend on.
    Range new_rows; ///< The slices' rows that no earlier slab had.
};

/// A job cut into steps: for each slab in turn, each batch of views.
struct Slabs {
    std::vector<Slab> list;
    std::vector<Range> batches;
    StackShape largest_input;
    StackShape largest_output;

    [[nodiscard]] std::size_t steps() const { return list.size() * batches.size(); }

    /// Two where that helps, so that the host works on one while the device uses the other.
    [[nodiscard]] std::size_t input_buffers() const { return steps() > 1 ? 2 : 1; }
    [[nodiscard]] std::size_t output_buffers() const { return list.size() > 1 ? 2 : 1; }
};

/// The largest useful slabs that fit the memory budget. `geometry` has its defaults filled in.
[[nodiscard]] Slabs plan_slabs(const Context& context, const PreparedScan& scan,
                               const SlabMethod& method, const Geometry& geometry,
                               const ReconstructOptions& options);

} // namespace reconcl::ct
