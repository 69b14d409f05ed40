// What the readers and writers of all formats share.
#pragma once

#include "io/failures.hpp"
#include "io/samples.hpp"

namespace reconcl::io {

/// The part of a block of `frames` that holds one of them.
template <class Number>
std::span<Number> frame_in(std::span<Number> block, Range frames, std::size_t frame) {
    const std::size_t size = block.size() / frames.size();
    return block.subspan((frame - frames.first) * size, size);
}

class FileReader : public ArrayReader {
public:
    [[nodiscard]] const ArrayInfo& info() const final { return info_; }

protected:
    /// Refuses an array that is empty or too large to count.
    FileReader(Path path, ArrayInfo info);

    [[nodiscard]] const Path& path() const { return path_; }
    /// The floats in one row.
    [[nodiscard]] std::size_t row_size() const;

    /// Like read_block(), with two floats for each complex sample.
    virtual void read_numbers(Range frames, Range rows, std::span<float> block) = 0;

private:
    void read_block(Range frames, Range rows, std::span<float> block) final;
    void read_complex_block(Range frames, Range rows, std::span<Complex> block) final;

    Path path_;
    ArrayInfo info_;
};

/// Refuses a frame that cannot stand in one stack with the first.
void require_alike(const Path& path, std::string_view name, const ArrayInfo& frame,
                   std::string_view first_name, const ArrayInfo& first);

/// Sees that each frame comes once and in order, and that nothing follows a failure.
class FileWriter : public ArrayWriter {
public:
    void write(Range frames, std::span<const float> block) final;
    void commit() final;

protected:
    FileWriter(Path path, const ArrayInfo& info);

    virtual void append(Range frames, std::span<const float> block) = 0;
    virtual void put_in_place() = 0;

private:
    void require_open() const;

    Path path_;
    std::size_t frames_;
    std::size_t frame_size_;
    std::size_t written_ = 0;
    bool open_ = true;
};

} // namespace reconcl::io
