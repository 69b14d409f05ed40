// Pieces of text, read the same way in every locale.
#pragma once

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reconcl::io {

inline std::string_view trimmed(std::string_view text, std::string_view padding = " \t\r\n") {
    text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
    return text.substr(0, text.find_last_not_of(padding) + 1);
}

/// The pieces between any of the `separators`, without the empty ones.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (text = trimmed(text, separators); !text.empty(); text = trimmed(text, separators)) {
        pieces.push_back(text.substr(0, text.find_first_of(separators)));
        text.remove_prefix(pieces.back().size());
    }
    return pieces;
}

/// What follows the first `key`, up to any of the characters `ends`. Empty if there is no `key`.
inline std::string_view text_after(std::string_view text, std::string_view key,
                                   std::string_view ends) {
    const std::size_t position = text.find(key);
    if (position == std::string_view::npos) {
        return {};
    }
    text.remove_prefix(position + key.size());
    return text.substr(0, text.find_first_of(ends));
}

/// The number that is the whole of `text`.
template <class Number> std::optional<Number> to_number(std::string_view text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) {
        return std::nullopt;
    }
    return number;
}

/// A number as people and Windows programs write it: also with a decimal comma, a plus or minus
/// sign of any kind, or a degree sign.
std::optional<double> to_decimal(std::string_view field);

/// read_text() for a header or a scanner's settings, which have a lower limit.
std::string read_short_text(const std::filesystem::path& path);

} // namespace reconcl::io
