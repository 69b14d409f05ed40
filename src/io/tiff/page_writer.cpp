#include "io/tiff/page_writer.hpp"

#include "io/samples.hpp"
#include "runtime/integers.hpp"

namespace reconcl::io {
namespace {

const char* write_mode(const ArrayInfo& info, std::size_t pages) {
    constexpr std::uint64_t directory_bytes = 512;
    constexpr std::uint64_t classic_limit = (std::uint64_t{1} << 32U) - directory_bytes;
    const StackShape shape = as_stack(info.shape);
    const std::uint64_t page_bytes =
        shape.rows * shape.columns * numbers_per_sample(info.kind) * sizeof(float);
    return pages * (page_bytes + directory_bytes) < classic_limit ? "w" : "w8";
}

} // namespace

TiffPageWriter::TiffPageWriter(const Path& file, Path name, ArrayInfo info, std::size_t pages)
    : name_(std::move(name)), info_(std::move(info)), pages_(pages),
      tiff_(file, write_mode(info_, pages)) {
    if (tiff_.get() == nullptr) {
        fail_to_write(name_, system_cause());
    }
}

void TiffPageWriter::write(std::span<const float> frame) {
    TIFF* tiff = tiff_.get();
    const StackShape shape = as_stack(info_.shape);
    const bool complex = info_.kind == SampleKind::complex;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, to_int(shape.columns));
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, to_int(shape.rows));
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, to_int(shape.rows));
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, complex ? 64 : 32);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 complex ? SAMPLEFORMAT_COMPLEXIEEEFP : SAMPLEFORMAT_IEEEFP);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_SOFTWARE, tiff_software.data());
    if (info_.voxel) {
        const auto [x, y, z] = *info_.voxel;
        // Readers take the pages of a file marked "ImageJ=" to lie end to end, and these do not.
        const auto description = fmt::format("slices={}\nspacing={}\n", pages_, z);
        TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description.c_str());
        TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
        TIFFSetField(tiff, TIFFTAG_XRESOLUTION, 1 / x);
        TIFFSetField(tiff, TIFFTAG_YRESOLUTION, 1 / y);
    }
    errno = 0;
    const auto bytes = static_cast<tmsize_t>(frame.size_bytes());
    // A raw strip is only read, though the parameter is not const.
    if (TIFFWriteRawStrip(tiff, 0, const_cast<float*>(frame.data()), bytes) != bytes ||
        TIFFWriteDirectory(tiff) == 0) {
        fail_to_write(name_, errno != 0 ? system_cause() : tiff_.last_error());
    }
}

} // namespace reconcl::io
