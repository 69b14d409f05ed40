#pragma once

#include "support/support.hpp"

#include <reconcl/io.hpp>

#include <fstream>
#include <numeric>

namespace reconcl::test {

using Path = std::filesystem::path;

inline Path put(const Path& path, std::string_view bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

/// 0, 1, 2, ...: each sample tells where it belongs.
inline std::vector<float> ramp(const Shape& shape) {
    std::vector<float> samples(element_count(shape));
    std::iota(samples.begin(), samples.end(), 0.0F);
    return samples;
}

inline std::vector<float> part(StackReader& stack, Range frames, Range rows) {
    std::vector<float> block(frames.size() * rows.size() * stack.stack_shape().columns);
    stack.read(frames, rows, block);
    return block;
}

/// Succeeds if the stack is ramp(shape), both whole and without its first and last frames and rows.
inline ::testing::AssertionResult is_ramp(StackReader& stack, const Shape& shape) {
    const auto samples = ramp(shape);
    const StackShape sizes = as_stack(shape);
    MemoryReader expected(samples, sizes);
    if (stack.stack_shape() != sizes) {
        return ::testing::AssertionFailure() << "the shape is " << to_string(stack.stack_shape());
    }
    for (const std::size_t margin : {1, 0}) {
        const Range frames{margin, sizes.frames - margin};
        const Range rows{margin, sizes.rows - margin};
        if (part(stack, frames, rows) != part(expected, frames, rows)) {
            return ::testing::AssertionFailure() << "samples differ at a margin of " << margin;
        }
    }
    return ::testing::AssertionSuccess();
}

inline ::testing::AssertionResult is_refused(const Path& path, std::string_view words) {
    return fails_with(ErrorCode::invalid_input, words,
                      [&] { static_cast<void>(io::open_scan(path)); });
}

} // namespace reconcl::test
