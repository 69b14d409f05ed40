#include <reconcl/stack.hpp>

#include "runtime/fail.hpp"

#include <algorithm>

namespace reconcl {

StackShape as_stack(const Shape& shape) {
    Shape padded(3, 1);
    padded.insert(padded.end(), shape.begin(), shape.end());
    return {element_count(Shape(padded.begin(), padded.end() - 2)), padded.end()[-2],
            padded.back()};
}

std::string to_string(const StackShape& shape) {
    return to_string(Shape{shape.frames, shape.rows, shape.columns});
}

void StackReader::read(Range frames, Range rows, std::span<float> block) {
    const StackShape shape = stack_shape();
    require(frames.stop <= shape.frames && rows.stop <= shape.rows,
            "frames {}:{} and rows {}:{} do not lie in a stack of {}", frames.first, frames.stop,
            rows.first, rows.stop, to_string(shape));
    require_size("a block of a stack", block.size(), frames.size() * rows.size() * shape.columns);
    if (!block.empty()) {
        read_block(frames, rows, block);
    }
}

MemoryReader::MemoryReader(std::span<const float> samples, StackShape shape)
    : samples_(samples), shape_(shape) {
    require_size("a stack of " + to_string(shape), samples.size(),
                 element_count({shape.frames, shape.rows, shape.columns}));
}

void MemoryReader::read_block(Range frames, Range rows, std::span<float> block) {
    auto next = block.begin();
    for (std::size_t frame = frames.first; frame < frames.stop; ++frame) {
        const std::size_t first = (frame * shape_.rows + rows.first) * shape_.columns;
        next = std::ranges::copy(samples_.subspan(first, rows.size() * shape_.columns), next).out;
    }
}

void MemoryWriter::write(Range frames, std::span<const float> block) {
    const std::size_t frame_size = block.size() / std::max<std::size_t>(frames.size(), 1);
    const std::size_t first = frames.first * frame_size;
    require(first + block.size() <= samples_.size(),
            "frames {}:{} of {} samples each do not fit in an output of {} samples", frames.first,
            frames.stop, frame_size, samples_.size());
    std::ranges::copy(block, samples_.subspan(first).begin());
}

} // namespace reconcl
