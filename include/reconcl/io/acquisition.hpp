#pragma once

#include <reconcl/context.hpp>
#include <reconcl/export.hpp>
#include <reconcl/io/array_file.hpp>
#include <reconcl/mri/acquisition.hpp>

namespace reconcl::io {

/// Reads an MRI scan whole. An ISMRMRD file gives its k-space, trajectory, noise, calibration lines
/// and geometry; any other array file gives only the k-space. `log` is warned of what is left out.
[[nodiscard]] RECONCL_IO_API mri::Acquisition read_acquisition(const std::filesystem::path& path,
                                                               const LogCallback& log = {});

/// Describes complex images or maps of a scan, in BART's layout, for create_array().
[[nodiscard]] RECONCL_IO_API ArrayInfo image_info(const mri::Acquisition& acquisition,
                                                  const Shape& shape);

} // namespace reconcl::io
