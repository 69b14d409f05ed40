#include "io/text.hpp"

#include "io/input_file.hpp"

#include <reconcl/io/output_file.hpp>

namespace reconcl::io {
namespace {

constexpr std::uint64_t largest_text = std::uint64_t{256} << 20U;
constexpr std::uint64_t largest_short_text = std::uint64_t{4} << 20U;

/// What Windows PowerShell and "Unicode text" from a spreadsheet write.
std::string from_utf16(const Path& path, std::string_view bytes, bool big_endian) {
    const auto byte = [bytes](std::size_t i) { return static_cast<unsigned char>(bytes[i]); };
    const std::size_t high = big_endian ? 0 : 1;
    std::u16string units;
    for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
        units.push_back(static_cast<char16_t>(byte(i + high) * 256 + byte(i + 1 - high)));
    }
    try {
        return to_utf8(Path(units)); // The standard library's one converter.
    } catch (const std::system_error&) {
        refuse(path, "it is not valid UTF-16 text; save it as UTF-8");
    }
}

} // namespace

std::optional<double> to_decimal(std::string_view field) {
    // Windows programs write the degree sign as Latin-1's one byte.
    for (const std::string_view degrees : {"\u00b0", "\xb0"}) {
        field.remove_suffix(field.ends_with(degrees) ? degrees.size() : 0);
    }
    std::string text(field.substr(field.starts_with('+') && !field.starts_with("+-") ? 1 : 0));
    std::ranges::replace(text, ',', '.');
    constexpr std::string_view minus = "\u2212";
    for (int signs = 0; signs < 2 && text.find(minus) != std::string::npos; ++signs) {
        text.replace(text.find(minus), minus.size(), "-"); // The exponent may have one too.
    }
    return to_number<double>(text);
}

std::string read_text(const Path& path) {
    InputFile file(path);
    if (file.size() > largest_text) {
        refuse(path, "it is past the limit of {} MB for a text file", largest_text >> 20U);
    }
    std::string text = file.read_string(0, file.size());
    if (const bool big_endian = text.starts_with("\xfe\xff");
        big_endian || text.starts_with("\xff\xfe")) {
        text = from_utf16(path, text, big_endian);
    }
    if (text.find('\0') != std::string::npos) {
        refuse(path, "it is not a text file; save it as UTF-8 text");
    }
    constexpr std::string_view mark = "\xef\xbb\xbf";
    return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

std::string read_short_text(const Path& path) {
    if (InputFile(path).size() > largest_short_text) {
        refuse(path, "it is past the limit of {} MB for a header or a scanner's settings",
               largest_short_text >> 20U);
    }
    return read_text(path);
}

} // namespace reconcl::io
