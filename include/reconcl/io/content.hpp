#pragma once

#include <reconcl/export.hpp>

#include <filesystem>

namespace reconcl::io {

/// Each is named for the call that takes the most from such a file.
enum class Content {
    array,       ///< open_array()
    scan,        ///< open_scan()
    acquisition, ///< read_acquisition()
};

/// What a file holds. Anything that is not recognised as more counts as an array.
[[nodiscard]] RECONCL_IO_API Content content_of(const std::filesystem::path& path);

} // namespace reconcl::io
