#include "io/input_file.hpp"

#include <algorithm>

namespace reconcl::io {

InputFile::InputFile(Path path) : path_(std::move(path)) {
    std::error_code error;
    size_ = std::filesystem::file_size(path_, error);
    if (error) {
        refuse(path_, "{}",
               error == std::errc::not_supported ? "it is not a regular file" : error.message());
    }
    if (size_ == 0) {
        refuse(path_, "the file is empty");
    }
    stream_.rdbuf()->pubsetbuf(nullptr, 0);
    stream_.open(path_, std::ios::binary);
    if (!stream_) {
        refuse(path_, "{}", system_cause());
    }
}

void InputFile::require_bytes(std::uint64_t offset, std::uint64_t bytes) const {
    if (offset > size_ || bytes > size_ - offset) {
        refuse(path_, "the file is cut short: it has {} bytes, and its header calls for {}", size_,
               std::max({offset, bytes, offset + bytes}));
    }
}

void InputFile::read(std::uint64_t offset, char* destination, std::size_t bytes) {
    stream_.clear();
    stream_.seekg(static_cast<std::streamoff>(offset));
    if (!stream_.read(destination, static_cast<std::streamsize>(bytes))) {
        refuse(path_, "{}", stream_.eof() ? "the file was cut short while in use" : system_cause());
    }
}

std::string InputFile::read_string(std::uint64_t offset, std::size_t bytes) {
    require_bytes(offset, bytes);
    std::string text(bytes, '\0');
    read(offset, text.data(), bytes);
    return text;
}

void InputFile::read_floats(std::uint64_t offset, NumberType type, std::span<float> floats) {
    if (type == NumberType{}) {
        read(offset, reinterpret_cast<char*>(floats.data()), floats.size_bytes());
        return;
    }
    constexpr std::size_t numbers_in_cache = std::size_t{1} << 16U;
    for (std::size_t first = 0; first < floats.size(); first += numbers_in_cache) {
        const auto part = floats.subspan(first, std::min(numbers_in_cache, floats.size() - first));
        stored_.resize(std::max(stored_.size(), part.size() * type.bytes));
        read(offset + first * type.bytes, stored_.data(), part.size() * type.bytes);
        to_floats(type, stored_.data(), part);
    }
}

} // namespace reconcl::io
