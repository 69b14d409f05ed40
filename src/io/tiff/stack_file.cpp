// A stack as the pages of one TIFF file.
#include "io/compressed_frames.hpp"
#include "io/file_array.hpp"
#include "io/formats.hpp"
#include "io/tiff/page_writer.hpp"
#include "io/tiff/pages.hpp"

#include <reconcl/io/output_file.hpp>

namespace reconcl::io {
namespace {

class TiffReader final : public FileReader {
public:
    TiffReader(const Path& file, std::unique_ptr<TiffPages> pages)
        : FileReader(file, pages->info()), pages_(std::move(pages)) {}

private:
    void read_numbers(Range frames, Range rows, std::span<float> block) override {
        for (std::size_t frame = frames.first; frame < frames.stop; ++frame) {
            pages_->read_rows(frame, rows, frame_in(block, frames, frame));
        }
    }

    std::unique_ptr<TiffPages> pages_;
};

class TiffWriter final : public FileWriter {
public:
    TiffWriter(const Path& path, const ArrayInfo& info)
        : FileWriter(path, info), file_(path),
          pages_(file_.draft(), path, info, as_stack(info.shape).frames) {}

private:
    void append(Range frames, std::span<const float> block) override {
        for (std::size_t frame = frames.first; frame < frames.stop; ++frame) {
            pages_.write(frame_in(block, frames, frame));
        }
    }

    void put_in_place() override {
        pages_.close();
        file_.commit();
    }

    OutputFile file_;
    TiffPageWriter pages_;
};

} // namespace

std::unique_ptr<ArrayReader> open_tiff(const Path& path) {
    auto pages = std::make_unique<TiffPages>(path);
    const std::size_t strip_rows = pages->compressed_rows();
    return decode_once(path, std::make_unique<TiffReader>(path, std::move(pages)), strip_rows,
                       Threads::one);
}

std::unique_ptr<ArrayWriter> create_tiff(const Path& path, const ArrayInfo& info) {
    return std::make_unique<TiffWriter>(path, info);
}

} // namespace reconcl::io
