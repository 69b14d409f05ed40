#pragma once

#include "io/hdf5/library.hpp"

#include <reconcl/io/array_file.hpp>

// All of these need an Access.
namespace reconcl::io::hdf5 {

[[nodiscard]] Shape shape_of(hid_t dataset);

/// Refuses a dataset with data that are missing, were never written or cannot be decompressed.
void require_readable(const Path& label, hid_t dataset);

/// Access properties with a chunk cache that suits reading in slabs of rows.
[[nodiscard]] Id slab_access(hid_t dataset);

[[nodiscard]] std::unique_ptr<ArrayReader> make_reader(const Path& label, Id dataset);

} // namespace reconcl::io::hdf5
