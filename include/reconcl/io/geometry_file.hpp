#pragma once

#include <reconcl/ct/geometry.hpp>
#include <reconcl/export.hpp>
#include <reconcl/io/scan.hpp>

#include <string>
#include <string_view>

namespace reconcl::io {

/// Lays a geometry in JSON form over a scan's own, which keeps what the text leaves out. Views, or
/// another beam, also replace its alignment. Any angles go to `scan.geometry`.
RECONCL_IO_API void apply_geometry(Scan& scan, std::string_view json);

/// The JSON form of a geometry, with its defaults filled in.
[[nodiscard]] RECONCL_IO_API std::string geometry_text(const ct::Geometry& geometry);

} // namespace reconcl::io
