// From arguments to a library call's options, and from its results to a report.
#pragma once

#include "cli/command.hpp"

#include <reconcl/shape.hpp>

namespace reconcl::cli {

/// Sets `value` to parse(option, text) if the option was given.
template <class Value, class Parse>
void take(const Arguments& arguments, const std::string& option, Parse parse, Value& value) {
    if (const auto text = arguments.find(option)) {
        value = parse(option, *text);
    }
}

/// A shape in the order of --size and of reports.
[[nodiscard]] inline Shape x_first(const Shape& shape) { return {shape.rbegin(), shape.rend()}; }

} // namespace reconcl::cli
