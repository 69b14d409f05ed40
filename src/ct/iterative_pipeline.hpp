#pragma once

#include "ct/prepared_scan.hpp"

namespace reconcl::ct {

/// The part of reconstruct() that is particular to iterative methods. It takes the geometry from
/// `report`, with its defaults and its center, and fills in the rest.
void reconstruct_iteratively(const Context& context, const PreparedScan& scan, StackWriter& volume,
                             const ReconstructOptions& options, ReconstructReport& report);

} // namespace reconcl::ct
