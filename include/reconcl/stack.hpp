#pragma once

#include <reconcl/export.hpp>
#include <reconcl/shape.hpp>

#include <span>

namespace reconcl {

/// The sizes of a stack of images: a scan's views, or a volume's slices.
struct StackShape {
    std::size_t frames = 0;
    std::size_t rows = 0;
    std::size_t columns = 0;

    friend bool operator==(const StackShape&, const StackShape&) = default;
};

/// An array as a stack: its last two axes are the rows and columns, and all others the frames.
[[nodiscard]] RECONCL_API StackShape as_stack(const Shape& shape);

[[nodiscard]] RECONCL_API std::string to_string(const StackShape& shape);

/// A source of images that need not fit in memory. A pipeline calls it from one thread at a time,
/// which need not be the caller's.
class RECONCL_API StackReader {
public:
    virtual ~StackReader() = default;

    [[nodiscard]] virtual StackShape stack_shape() const = 0;

    /// Whether the samples are stored as integers, as a detector's counts are.
    [[nodiscard]] virtual bool holds_integers() const { return false; }

    /// Fills `block`, laid out (frame, row, column), with some rows of some frames.
    void read(Range frames, Range rows, std::span<float> block);

protected:
    /// Called with ranges that are in bounds and not empty, and a block of exactly their size.
    virtual void read_block(Range frames, Range rows, std::span<float> block) = 0;
};

/// A sink for images, under the same threading rule as StackReader.
class RECONCL_API StackWriter {
public:
    virtual ~StackWriter() = default;

    /// Takes whole frames, laid out (frame, row, column). Each frame comes once, in rising order.
    virtual void write(Range frames, std::span<const float> block) = 0;
};

/// Reads a stack from the caller's memory, which must outlive it.
class RECONCL_API MemoryReader final : public StackReader {
public:
    MemoryReader(std::span<const float> samples, StackShape shape);

    [[nodiscard]] StackShape stack_shape() const override { return shape_; }

private:
    void read_block(Range frames, Range rows, std::span<float> block) override;

    std::span<const float> samples_;
    StackShape shape_;
};

/// Writes a stack to the caller's memory, which must outlive it.
class RECONCL_API MemoryWriter final : public StackWriter {
public:
    explicit MemoryWriter(std::span<float> samples) : samples_(samples) {}

    void write(Range frames, std::span<const float> block) override;

private:
    std::span<float> samples_;
};

} // namespace reconcl
