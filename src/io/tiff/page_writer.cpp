#include "io/tiff/page_writer.hpp"

#include "io/tiff/description.hpp"
#include "runtime/integers.hpp"

namespace reconcl::io {
namespace {

const char* write_mode(const ArrayInfo& info, std::size_t pages) {
    constexpr std::uint64_t directory_bytes = 512;
    constexpr std::uint64_t classic_limit = (std::uint64_t{1} << 32U) - 2 * directory_bytes;
    const StackShape shape = as_stack(info.shape);
    const std::uint64_t page_bytes = shape.rows * shape.columns * stored_bytes(info);
    return pages * (page_bytes + directory_bytes) < classic_limit ? "w" : "w8";
}

void describe_page(TIFF* tiff, const ArrayInfo& info) {
    const StackShape shape = as_stack(info.shape);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, to_int(shape.columns));
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, to_int(shape.rows));
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, to_int(shape.rows));
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, to_int(8 * stored_bytes(info)));
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 info.range                         ? SAMPLEFORMAT_UINT
                 : info.kind == SampleKind::complex ? SAMPLEFORMAT_COMPLEXIEEEFP
                                                    : SAMPLEFORMAT_IEEEFP);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_SOFTWARE, tiff_software.data());
    if (info.voxel) {
        TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
        TIFFSetField(tiff, TIFFTAG_XRESOLUTION, 1 / (*info.voxel)[0]);
        TIFFSetField(tiff, TIFFTAG_YRESOLUTION, 1 / (*info.voxel)[1]);
    }
}

} // namespace

// ImageJ takes a stack's frames to lie end to end, so all directories go ahead of them, and each
// learns where its frame is when that is written. The mode's "c" keeps a frame one strip.
TiffPageWriter::TiffPageWriter(const Path& file, Path name, const ArrayInfo& info,
                               std::size_t pages)
    : name_(std::move(name)), encoder_(info),
      tiff_(file, (std::string(write_mode(info, pages)) + 'c').c_str()) {
    TIFF* tiff = tiff_.get();
    if (tiff == nullptr) {
        fail_to_write(name_, system_cause());
    }
    errno = 0;
    for (std::size_t page = 0; page < pages; ++page) {
        describe_page(tiff, info);
        if (page == 0 && (info.voxel || info.range)) {
            TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, imagej_description(info, pages).c_str());
        }
        check(TIFFDeferStrileArrayWriting(tiff) != 0 && TIFFWriteCheck(tiff, 0, "") != 0 &&
              TIFFWriteDirectory(tiff) != 0);
    }
}

void TiffPageWriter::check(bool succeeded) const {
    if (!succeeded) {
        fail_to_write(name_, errno != 0 ? system_cause() : tiff_.last_error());
    }
}

void TiffPageWriter::write(std::span<const float> frame) {
    TIFF* tiff = tiff_.get();
    const std::span<const char> bytes = encoder_.encode(frame);
    errno = 0;
    check((begun_ ? TIFFReadDirectory(tiff) : TIFFSetDirectory(tiff, 0)) != 0);
    begun_ = true;
    // A raw strip is only read, though the parameter is not const.
    check(TIFFWriteRawStrip(tiff, 0, const_cast<char*>(bytes.data()), std::ssize(bytes)) ==
              std::ssize(bytes) &&
          TIFFForceStrileArrayWriting(tiff) != 0);
}

} // namespace reconcl::io
