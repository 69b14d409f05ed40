// Real numbers as 16-bit steps through a range.
#pragma once

#include "io/formats.hpp"

#include <algorithm>
#include <cstdint>

namespace reconcl::io {

constexpr double top_step = 65535;

/// A stored n stands for low + n * step_of(range).
inline double step_of(ValueRange range) { return (range.high - range.low) / top_step; }
inline ValueRange range_of(double low, double step) { return {low, low + top_step * step}; }

/// Turns stored steps into the values that they stand for.
void restore_values(ValueRange range, std::span<float> samples);

/// The bytes of one sample in a file that create_array() makes.
[[nodiscard]] std::size_t stored_bytes(const ArrayInfo& info);

/// Gives a format's writer the bytes to store.
class SampleEncoder {
public:
    explicit SampleEncoder(const ArrayInfo& info) : range_(info.range) {}

    /// The result lasts as long as `block`, and until the next call.
    [[nodiscard]] std::span<const char> encode(std::span<const float> block);

    /// Passes the bytes to `put` in parts that need little memory.
    template <class Put> void encode_in_parts(std::span<const float> block, Put put) {
        constexpr std::size_t part = std::size_t{1} << 20U;
        for (std::size_t first = 0; first < block.size(); first += part) {
            put(encode(block.subspan(first, std::min(part, block.size() - first))));
        }
    }

private:
    std::optional<ValueRange> range_;
    std::vector<std::uint16_t> steps_;
};

/// A writer of `format` that finds the range if none is given, and counts what does not fit.
[[nodiscard]] std::unique_ptr<ArrayWriter> create_sixteen_bit(const Format& format,
                                                              const Path& path, ArrayInfo info);

} // namespace reconcl::io
