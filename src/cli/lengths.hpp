// Lengths carry a unit on the command line, and are metres in code.
#pragma once

#include <string_view>
#include <vector>

namespace reconcl::cli {

/// A number followed by nm, um, mm, cm or m. Only zero needs no unit.
[[nodiscard]] double parse_length(std::string_view option, std::string_view text);

/// Lengths with `separator` between them.
[[nodiscard]] std::vector<double> parse_lengths(std::string_view option, std::string_view text,
                                                char separator);

/// Z[,Z...], or FIRST:LAST:COUNT in equal steps with both ends.
[[nodiscard]] std::vector<double> parse_distances(std::string_view option, std::string_view text);

} // namespace reconcl::cli
