// HDF5 decodes on one thread, under its lock. So the usual filters, gzip and shuffle, are undone
// here.
#include "io/hdf5/chunks.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <memory>

namespace reconcl::io::hdf5 {
namespace {

using Sizes = std::array<hsize_t, 3>;

std::vector<H5Z_filter_t> filters_of(hid_t dataset) {
    const Id creation(H5Dget_create_plist(dataset));
    std::vector<H5Z_filter_t> filters;
    for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
        filters.push_back(
            H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr));
    }
    return filters;
}

/// Empty if the chunk cannot be had, or skipped a filter.
std::vector<char> stored_chunk(hid_t dataset, const Sizes& start, std::size_t decoded_bytes) {
    const Access access;
    hsize_t bytes = 0;
    if (H5Dget_chunk_storage_size(dataset, start.data(), &bytes) < 0 || bytes == 0 ||
        bytes > 2 * decoded_bytes) {
        return {};
    }
    std::vector<char> stored(bytes);
    std::uint32_t skipped = 0;
    if (H5Dread_chunk(dataset, H5P_DEFAULT, start.data(), &skipped, stored.data()) < 0 ||
        skipped != 0) {
        return {};
    }
    return stored;
}

bool inflate(std::span<const char> stored, std::span<char> bytes) {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
        inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    return inflater && !stored.empty() &&
           libdeflate_zlib_decompress(inflater.get(), stored.data(), stored.size(), bytes.data(),
                                      bytes.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

/// From all first bytes, then all second bytes, and so on. Loops of a fixed length over a local
/// copy are ones that compilers vectorise.
template <std::size_t Width> void unshuffle(std::span<const char> planes, std::span<char> samples) {
    constexpr std::size_t batch = 1024;
    const std::size_t count = samples.size() / Width;
    std::array<std::array<char, batch>, Width> apart{};
    std::array<char, batch * Width> joined{};
    for (std::size_t first = 0; first < count; first += batch) {
        const std::size_t some = std::min(batch, count - first);
        for (std::size_t byte = 0; byte < Width; ++byte) {
            std::copy_n(&planes[byte * count + first], some, apart[byte].begin());
        }
        for (std::size_t i = 0; i < batch; ++i) {
            [&]<std::size_t... Byte>(std::index_sequence<Byte...>) {
                ((joined[i * Width + Byte] = apart[Byte][i]), ...);
            }(std::make_index_sequence<Width>());
        }
        std::copy_n(joined.begin(), some * Width, &samples[first * Width]);
    }
}

class ChunkDecoder {
public:
    ChunkDecoder(Path label, hid_t dataset, hid_t memory_type, StackShape chunk)
        : label_(std::move(label)), dataset_(dataset), memory_type_(memory_type),
          chunk_{chunk.frames, chunk.rows, chunk.columns}, width_(H5Tget_size(memory_type)) {
        const std::vector<H5Z_filter_t> filters = filters_of(dataset);
        const bool shuffles =
            filters == std::vector<H5Z_filter_t>{H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE};
        is_shuffled_ = shuffles && width_ > 1;
        is_plain_gzip_ = (shuffles || filters == std::vector<H5Z_filter_t>{H5Z_FILTER_DEFLATE}) &&
                         width_ <= 4 && H5Tequal(Id(H5Dget_type(dataset)), memory_type) > 0;
    }

    void operator()(const Piece& piece, std::span<char> samples) const {
        const Sizes start{piece.frames.first, piece.rows.first, piece.columns.first};
        if (!is_plain_gzip_ || !decode_here(start, samples)) {
            leave_to_hdf5(start, {piece.frames.size(), piece.rows.size(), piece.columns.size()},
                          samples);
        }
    }

private:
    [[nodiscard]] bool decode_here(const Sizes& start, std::span<char> samples) const {
        const std::vector<char> stored = stored_chunk(dataset_, start, samples.size());
        if (!is_shuffled_) {
            return inflate(stored, samples);
        }
        std::vector<char> planes(samples.size());
        if (!inflate(stored, planes)) {
            return false;
        }
        (width_ == 2 ? unshuffle<2> : unshuffle<4>)(planes, samples);
        return true;
    }

    void leave_to_hdf5(const Sizes& start, const Sizes& count, std::span<char> samples) const {
        const Access access;
        const Id in_file(H5Dget_space(dataset_));
        const Id in_memory(H5Screate_simple(3, chunk_.data(), nullptr));
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
        H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, Sizes{}.data(), nullptr, count.data(),
                            nullptr);
        if (H5Dread(dataset_, memory_type_, in_memory, in_file, H5P_DEFAULT, samples.data()) < 0) {
            refuse(label_, "its data are damaged ({})", last_error());
        }
    }

    Path label_;
    hid_t dataset_;
    hid_t memory_type_;
    Sizes chunk_;
    std::size_t width_; ///< Of a sample, in bytes.
    bool is_plain_gzip_ = false;
    bool is_shuffled_ = false;
};

} // namespace

PieceReader::Decode chunk_decoder(const Path& label, hid_t dataset, hid_t memory_type,
                                  StackShape chunk) {
    return ChunkDecoder(label, dataset, memory_type, chunk);
}

} // namespace reconcl::io::hdf5
