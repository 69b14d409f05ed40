#pragma once

#include <string_view>

namespace reconcl {

/// The library's release, as "major.minor.patch".
[[nodiscard]] std::string_view version() noexcept;

} // namespace reconcl
