#pragma once

#include <reconcl/export.hpp>

#include <cstddef>
#include <span>
#include <string>

namespace reconcl::io {

/// The bytes of a grey PNG of an image, row 0 at the top, with a window that ignores outliers.
[[nodiscard]] RECONCL_IO_API std::string encode_preview(std::span<const float> image,
                                                        std::size_t rows, std::size_t columns);

} // namespace reconcl::io
