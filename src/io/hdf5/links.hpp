// The other files in which an HDF5 file keeps its data.
#pragma once

#include "io/hdf5/library.hpp"

#include <vector>

namespace reconcl::io::hdf5 {

/// The file that holds an object. It needs an Access.
[[nodiscard]] Path file_of(hid_t object);

/// Refuses a virtual dataset whose source is missing, which HDF5 would read as zeros. It needs an
/// Access.
void require_sources(const Path& label, hid_t dataset);

/// The first dataset that stores some of a virtual one's data. It is negative if there is none, and
/// needs an Access.
[[nodiscard]] Id first_source(hid_t dataset, int hops = 0);

/// The indices along a virtual dataset's first axis that no source fills. It needs an Access.
[[nodiscard]] std::vector<std::size_t> unmapped_frames(hid_t dataset);

/// Why `name` cannot be opened as a dataset, in words that follow "it". It needs an Access.
[[nodiscard]] std::string link_problem(hid_t file, const std::string& name);

/// The names of all links but the soft ones. It needs an Access.
[[nodiscard]] std::vector<std::string> link_names(hid_t file);

} // namespace reconcl::io::hdf5
