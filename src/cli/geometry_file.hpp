#pragma once

#include <reconcl/ct/geometry.hpp>

#include <filesystem>
#include <string>

namespace reconcl::cli {

/// A geometry file, with what it leaves out taken from `base`, the input's own geometry.
[[nodiscard]] ct::Geometry read_geometry_over(const std::filesystem::path& path,
                                              const ct::Geometry& base);

/// The JSON form of a geometry that has its defaults filled in.
[[nodiscard]] std::string geometry_text(const ct::Geometry& geometry);

} // namespace reconcl::cli
