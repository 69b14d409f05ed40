#pragma once

#include "io/tiff/handle.hpp"

#include <reconcl/io/array_file.hpp>

namespace reconcl::io {

/// Writes the frames of an array as uncompressed pages of float32 or complex64.
class TiffPageWriter {
public:
    /// Writes `pages` frames to `file`. Messages call it `name`.
    TiffPageWriter(const Path& file, Path name, ArrayInfo info, std::size_t pages);

    void write(std::span<const float> frame);
    void close() { tiff_.close(); }

private:
    Path name_;
    ArrayInfo info_;
    std::size_t pages_;
    TiffHandle tiff_;
};

} // namespace reconcl::io
