#include "cli/values.hpp"

#include "runtime/fail.hpp"
#include "runtime/names.hpp"

#include <charconv>
#include <cmath>
#include <optional>

namespace reconcl::cli {
namespace {

template <class Number> std::optional<Number> whole_text_as(std::string_view text) {
    if (text.starts_with('+') && !text.starts_with("+-")) {
        text.remove_prefix(1);
    }
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                    : std::nullopt;
}

} // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t end = text.find(separator); end != std::string_view::npos;
         end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

double parse_number(std::string_view option, std::string_view text) {
    const auto value = whole_text_as<double>(text);
    require(value && std::isfinite(*value), "{}: '{}' is not a number{}", option, text,
            text.find(',') != std::string_view::npos ? "; write it with a decimal point" : "");
    return *value;
}

std::size_t parse_count(std::string_view option, std::string_view text) {
    const auto value = whole_text_as<std::size_t>(text);
    require(value.has_value(), "{}: '{}' is not a whole number of zero or more", option, text);
    return *value;
}

Range parse_range(std::string_view option, std::string_view text, std::size_t size) {
    const auto ends = split(text, ':');
    require(ends.size() == 2, "{}: '{}' is not of the form FIRST:STOP", option, text);
    const Range range{ends[0].empty() ? 0 : parse_count(option, ends[0]),
                      ends[1].empty() ? size : parse_count(option, ends[1])};
    require(range.size() > 0 && range.stop <= size,
            "{}: {} must be a part of 0:{} that is not empty", option, text, size);
    return range;
}

std::pair<Range, Range> parse_region(std::string_view option, std::string_view text,
                                     std::size_t width, std::size_t height) {
    const auto parts = split(text, ',');
    require(parts.size() == 2, "{}: '{}' is not of the form X0:X1,Y0:Y1", option, text);
    return {parse_range(option, parts[0], width), parse_range(option, parts[1], height)};
}

Shape parse_size(std::string_view option, std::string_view text) {
    Shape shape;
    for (const std::string_view part : split(text, ',')) {
        shape.insert(shape.begin(), parse_count(option, part));
        require(shape.front() > 0, "{}: a size cannot be zero", option);
    }
    return shape;
}

std::uint64_t parse_bytes(std::string_view option, std::string_view text) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
    const auto number = whole_text_as<double>(text.substr(0, digits));
    const std::string unit = lower_case(text.substr(digits));
    double scale = 1;
    for (const std::string prefix : {"", "k", "m", "g", "t"}) {
        if (number && (unit == prefix || unit == prefix + "b" || unit == prefix + "ib") &&
            *number * scale >= 1 && *number * scale < 1e18) {
            return static_cast<std::uint64_t>(*number * scale);
        }
        scale *= 1024;
    }
    fail(ErrorCode::invalid_argument, "{}: '{}' is not an amount of memory such as 512M or 4G",
         option, text);
}

} // namespace reconcl::cli
