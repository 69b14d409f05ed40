#pragma once

#include "io/hdf5/file.hpp"

namespace reconcl::io::hdf5 {

/// Adds what a dataset's attributes state to the reader of its samples: the voxel's unit, and the
/// scale of 16-bit samples. It needs an Access.
[[nodiscard]] std::unique_ptr<ArrayReader> as_stated(const File& file, const std::string& name,
                                                     std::unique_ptr<ArrayReader> samples);

} // namespace reconcl::io::hdf5
