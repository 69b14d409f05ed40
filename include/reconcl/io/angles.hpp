#pragma once

#include <reconcl/export.hpp>

#include <filesystem>
#include <vector>

namespace reconcl::io {

/// Reads a list of angles in degrees: text with one on each line, or a 1-D array file.
[[nodiscard]] RECONCL_IO_API std::vector<double> read_angles(const std::filesystem::path& path);

} // namespace reconcl::io
