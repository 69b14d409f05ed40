#pragma once

#include "io/failures.hpp"
#include "io/samples.hpp"

#include <cstdint>
#include <fstream>
#include <vector>

namespace reconcl::io {

/// A file that is read at given positions, with no buffer in between.
class InputFile {
public:
    explicit InputFile(Path path);

    [[nodiscard]] std::uint64_t size() const { return size_; }

    /// Refuses a file that ends before `offset + bytes`.
    void require_bytes(std::uint64_t offset, std::uint64_t bytes) const;
    [[nodiscard]] std::string read_string(std::uint64_t offset, std::size_t bytes);
    void read_floats(std::uint64_t offset, NumberType type, std::span<float> floats);

private:
    void read(std::uint64_t offset, char* destination, std::size_t bytes);

    Path path_;
    std::uint64_t size_ = 0;
    std::ifstream stream_;
    std::vector<char> stored_;
};

} // namespace reconcl::io
