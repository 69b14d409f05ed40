#pragma once

#include <reconcl/stack.hpp>

#include <cstdint>
#include <variant>

namespace reconcl::capi {

/// A caller's frames, in any of the sample types of reconcl.h.
class SampleReader final : public StackReader {
public:
    /// `length` samples must be whole frames of `rows` x `columns`.
    SampleReader(std::string_view what, std::int32_t type, const void* data, std::uint64_t length,
                 std::size_t rows, std::size_t columns);

    [[nodiscard]] StackShape stack_shape() const override { return shape_; }
    [[nodiscard]] bool holds_integers() const override;
    [[nodiscard]] std::span<const std::byte> bytes() const;

    /// Moves the last `frames` to a reader of their own.
    [[nodiscard]] SampleReader split_off(std::size_t frames);

    /// Null if there are no frames.
    [[nodiscard]] StackReader* if_any() { return shape_.frames > 0 ? this : nullptr; }

private:
    void read_block(Range frames, Range rows, std::span<float> block) override;

    std::variant<std::span<const float>, std::span<const std::uint16_t>,
                 std::span<const std::uint8_t>>
        samples_;
    StackShape shape_;
};

} // namespace reconcl::capi
