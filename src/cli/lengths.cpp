#include "cli/lengths.hpp"

#include "cli/values.hpp"
#include "runtime/fail.hpp"

#include <array>
#include <cmath>

namespace reconcl::cli {

double parse_length(std::string_view option, std::string_view text) {
    // Dividing by an exact power of ten gives the double that the decimal in metres would.
    constexpr std::array<std::pair<std::string_view, double>, 7> per_metre{{{"nm", 1e9},
                                                                            {"um", 1e6},
                                                                            {"\xc2\xb5m", 1e6},
                                                                            {"\xce\xbcm", 1e6},
                                                                            {"mm", 1e3},
                                                                            {"cm", 1e2},
                                                                            {"m", 1}}};
    const std::size_t digits = text.find_last_of("0123456789.") + 1;
    require(digits > 0, "{}: '{}' is not a length such as 532nm, 3.45um or 20mm", option, text);
    const double number = parse_number(option, text.substr(0, digits));
    std::string_view unit = text.substr(digits);
    unit.remove_prefix(unit.starts_with(' ') ? 1 : 0);
    for (const auto& [name, count] : per_metre) {
        if (unit == name) {
            return number / count;
        }
    }
    require(unit.empty() && number == 0, "{}: '{}' needs a unit of length: nm, um, mm, cm or m",
            option, text);
    return 0;
}

std::vector<double> parse_lengths(std::string_view option, std::string_view text, char separator) {
    std::vector<double> lengths;
    for (const std::string_view part : split(text, separator)) {
        lengths.push_back(parse_length(option, part));
    }
    return lengths;
}

std::vector<double> parse_distances(std::string_view option, std::string_view text) {
    const auto parts = split(text, ':');
    if (parts.size() == 1) {
        return parse_lengths(option, text, ',');
    }
    require(parts.size() == 3, "{}: '{}' is not of the form FIRST:LAST:COUNT", option, text);
    const double first = parse_length(option, parts[0]);
    const double last = parse_length(option, parts[1]);
    const std::size_t count = parse_count(option, parts[2]);
    require(count >= 1 && count <= 1'000'000, "{}: the count must be from 1 to 1000000, not {}",
            option, count);
    std::vector<double> distances(count, first);
    for (std::size_t i = 1; i < count; ++i) {
        distances[i] =
            std::lerp(first, last, static_cast<double>(i) / static_cast<double>(count - 1));
    }
    return distances;
}

} // namespace reconcl::cli
