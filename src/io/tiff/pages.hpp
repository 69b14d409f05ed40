#pragma once

#include "io/input_file.hpp"
#include "io/tiff/handle.hpp"

namespace reconcl::io {

/// What reading needs to know of one image in a TIFF file.
struct TiffPage {
    std::uint64_t directory = 0;
    /// Where the samples begin, if they are one run that can be read without libtiff.
    std::optional<std::uint64_t> run;
    std::size_t rows = 0;
    std::size_t columns = 0;
    std::size_t channels = 1;
    bool is_colour = false;
    std::uint32_t plane = 0; ///< Which of the directory's planes this frame is.
    SampleKind kind = SampleKind::real;
    NumberType type;

    [[nodiscard]] std::size_t pixel_bytes() const {
        return channels * numbers_per_sample(kind) * type.bytes;
    }
};

/// A TIFF file whose pages have been listed once, so that any of them is found at once.
class TiffPages {
public:
    /// Refuses a file that is cut, or whose pages differ in size or kind.
    explicit TiffPages(const Path& path);

    [[nodiscard]] const ArrayInfo& info() const { return info_; }
    /// The rows of a strip or tile of the first page if it is compressed, and otherwise zero.
    [[nodiscard]] std::size_t compressed_rows() const { return compressed_rows_; }
    void read_rows(std::size_t index, Range rows, std::span<float> numbers);

private:
    void add_frames_of_page(bool planes_are_frames);
    [[nodiscard]] TiffPage describe_page(bool by_plane) const;
    void locate_samples(TiffPage& page, std::uint32_t planes);
    void add_frames_without_pages(double count);
    void decode_rows(const TiffPage& page, Range rows, std::span<float> numbers);
    void take_pixels(const TiffPage& page, const char* stored, std::span<float> numbers);

    Path path_;
    InputFile file_;
    TiffHandle tiff_;
    std::vector<TiffPage> pages_;
    ArrayInfo info_;
    std::size_t compressed_rows_ = 0;
    std::uint64_t plain_bytes_ = 0; ///< Of the uncompressed pages so far.
    std::vector<char> decoded_;
    std::vector<float> channels_;
};

} // namespace reconcl::io
