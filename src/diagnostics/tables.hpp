// Results as words, for the terminal and the page alike.
#pragma once

#include <reconcl/diagnostics.hpp>

namespace reconcl::diagnostics {

/// The first row names the columns. A remark at the end of a row may be empty.
using Table = std::vector<std::vector<std::string>>;

/// Three digits and a prefix: "12.3 G".
[[nodiscard]] std::string with_prefix(double value);

/// "12.3 G points/s", or why there is no figure.
[[nodiscard]] std::string throughput_of(const Result& result);

/// How the device was driven, and its peaks.
[[nodiscard]] std::string summary_of(const Benchmark& benchmark);

[[nodiscard]] Table table_of(const Benchmark& benchmark);

} // namespace reconcl::diagnostics
