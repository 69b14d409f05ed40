// The other files in which an HDF5 file keeps its data.
#pragma once

#include "io/hdf5/library.hpp"

#include <vector>

namespace reconcl::io::hdf5 {

/// Refuses a virtual dataset whose source is missing, which HDF5 would read as zeros. It needs an
/// Access.
void require_sources(const Path& label, hid_t dataset);

/// The names of all links but the soft ones. It needs an Access.
[[nodiscard]] std::vector<std::string> link_names(hid_t file);

} // namespace reconcl::io::hdf5
