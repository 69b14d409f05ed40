#pragma once

#include <reconcl/context.hpp>
#include <reconcl/export.hpp>
#include <reconcl/io/array_file.hpp>
#include <reconcl/mri/acquisition.hpp>

namespace reconcl::io {

/// Reads an MRI scan whole. An ISMRMRD file gives its k-space, trajectory, noise, calibration lines
/// and geometry; any other array file gives only the k-space. `log` is warned of what is left out.
///
/// `layout` names an array's axes, slowest first, as in "slice,coil,y,x" or "coil,readout,sample".
/// Without it they are BART's dimensions, and an array that belies them is refused.
[[nodiscard]] RECONCL_IO_API mri::Acquisition read_acquisition(const std::filesystem::path& path,
                                                               const LogCallback& log = {},
                                                               std::string_view layout = {});

/// Reads coil maps, in BART's dimensions or in a `layout` such as "set,coil,y,x".
[[nodiscard]] RECONCL_IO_API mri::HostArray read_maps(const std::filesystem::path& path,
                                                      std::string_view layout = {});

/// Reads an array that mri::make_trajectory() takes.
[[nodiscard]] RECONCL_IO_API mri::Trajectory read_trajectory(const std::filesystem::path& path);

/// Describes complex images or maps of a scan, in BART's layout, for create_array().
[[nodiscard]] RECONCL_IO_API ArrayInfo image_info(const mri::Acquisition& acquisition,
                                                  const Shape& shape);

} // namespace reconcl::io
