#pragma once

#include "io/sixteen_bits.hpp"
#include "io/tiff/handle.hpp"

#include <reconcl/io/array_file.hpp>

namespace reconcl::io {

/// Writes the frames of an array as uncompressed pages that lie end to end.
class TiffPageWriter {
public:
    /// Writes `pages` frames to `file`. Messages call it `name`.
    TiffPageWriter(const Path& file, Path name, const ArrayInfo& info, std::size_t pages);

    void write(std::span<const float> frame);
    void close() { tiff_.close(); }

private:
    void check(bool succeeded) const;

    Path name_;
    SampleEncoder encoder_;
    TiffHandle tiff_;
    bool begun_ = false;
};

} // namespace reconcl::io
