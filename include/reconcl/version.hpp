#pragma once

#include <reconcl/export.hpp>

#include <string_view>

namespace reconcl {

/// The library's release, as "major.minor.patch".
[[nodiscard]] RECONCL_API std::string_view version() noexcept;

} // namespace reconcl
