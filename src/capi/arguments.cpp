#include "capi/arguments.hpp"

#include <cstring>

namespace reconcl::capi {

void check_buffer(std::string_view what, const void* data, std::uint64_t length,
                  std::size_t alignment) {
    require(data != nullptr || length == 0, "the pointer to {} is null", what);
    require(reinterpret_cast<std::uintptr_t>(data) % alignment == 0,
            "the pointer to {} is not aligned to {} bytes", what, alignment);
    require(length >> 48U == 0,
            "the length of {} cannot be {}: lengths are unsigned 64-bit numbers", what,
            static_cast<std::int64_t>(length));
}

std::size_t parts_in(std::string_view what, std::uint64_t length, std::size_t each) {
    require(each > 0 && length % each == 0, "the length of {} must be a multiple of {}, not {}",
            what, each, length);
    return length / each;
}

void require_apart(std::span<const std::byte> input, std::span<const std::byte> output) {
    const std::less before;
    require(input.empty() || !before(input.data(), output.data() + output.size()) ||
                !before(output.data(), input.data() + input.size()),
            "the input and the output overlap: give each its own memory");
}

std::string_view text_at(std::string_view what, const char* text) { return &place(what, text); }

std::string_view text_in(std::string_view what, std::span<const char> member) {
    const auto end = std::ranges::find(member, '\0');
    require(end != member.end(), "{} is longer than {} bytes", what, member.size() - 1);
    return {member.begin(), end};
}

void copy_text(std::string_view text, std::span<char> destination) noexcept {
    std::size_t length = std::min(text.size(), destination.size() - 1);
    const auto continues_a_letter = [](char byte) { return (byte & 0xC0) == 0x80; };
    while (length > 0 && length < text.size() && continues_a_letter(text[length])) {
        --length;
    }
    *std::copy_n(text.begin(), length, destination.begin()) = '\0';
}

Shape shape_at(const std::uint64_t* sizes, std::uint64_t rank) {
    require(rank >= 1 && rank <= RECONCL_MOST_AXES, "a shape has 1 to {} axes, not {}",
            int{RECONCL_MOST_AXES}, rank);
    const auto shape = span_of("the shape", sizes, rank);
    return {shape.begin(), shape.end()};
}

std::size_t checked_struct_size(std::string_view what, const void* given) {
    if (given == nullptr) {
        return 0;
    }
    constexpr std::size_t largest = 16384;
    std::uint64_t size = 0;
    std::memcpy(&size, given, sizeof(size));
    require(size > 0 && size % sizeof(size) == 0 && size <= largest,
            "the struct_size of {} is {}: set it to the size of the struct in bytes", what, size);
    return size;
}

void read_struct_bytes(std::string_view what, const void* given, std::span<std::byte> ours) {
    const std::span theirs(static_cast<const std::byte*>(given), checked_struct_size(what, given));
    const auto unknown = theirs.subspan(std::min(theirs.size(), ours.size()));
    require(std::ranges::count(unknown, std::byte{}) == std::ssize(unknown),
            "{} use a member that ReconCL {} lacks: leave it at zero, or upgrade", what,
            reconcl_version());
    std::copy(theirs.begin(), unknown.begin(), ours.begin());
}

void write_struct_bytes(std::string_view what, std::span<const std::byte> ours, void* given) {
    const std::span theirs(static_cast<std::byte*>(given), checked_struct_size(what, given));
    for (std::size_t i = sizeof(std::uint64_t); i < theirs.size(); ++i) {
        theirs[i] = i < ours.size() ? ours[i] : std::byte{};
    }
}

void write_layout(const Shape& shape, bool is_complex, reconcl_layout* layout) {
    reconcl_layout ours{.length = element_count(shape) * (is_complex ? 2 : 1),
                        .is_complex = is_complex,
                        .rank = shape.size()};
    std::ranges::copy(shape, ours.shape);
    write_struct("the layout", ours, layout);
}

} // namespace reconcl::capi
