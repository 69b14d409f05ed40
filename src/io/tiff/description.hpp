#pragma once

#include <reconcl/shape.hpp>

#include <string_view>

namespace reconcl::io {

/// What the description of a TIFF file's first page says of the frames in the file.
struct StatedFrames {
    Shape axes; ///< The axes ahead of a frame's rows and columns, without those of size 1.
    /// Whether frames that have no page of their own follow the first, end to end.
    bool may_lack_pages = false;

    /// A floating-point number, as a damaged description may hold anything.
    [[nodiscard]] double count() const;
};

/// Understands ImageJ and Python's tifffile. Any other description states no axes.
[[nodiscard]] StatedFrames stated_frames(std::string_view description, std::size_t rows,
                                         std::size_t columns);

} // namespace reconcl::io
