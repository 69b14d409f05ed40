// Runs the jobs of kernel families, for check, bench and tune alike.
#pragma once

#include "diagnostics/family.hpp"

#include <reconcl/diagnostics.hpp>

namespace reconcl::diagnostics {

/// The families with these names, or all for none. An unknown name is an error.
[[nodiscard]] std::vector<Family> families_named(std::span<const std::string> names);

/// The size of job that suits a device's power, whatever the profile.
[[nodiscard]] Scale full_scale(const Device& device);

/// Runs every case of the families, and times those that pass unless they are tiny.
[[nodiscard]] std::vector<Result> run_cases(const Context& context, std::span<const Family> chosen,
                                            Scale scale, const Progress& progress = {});

} // namespace reconcl::diagnostics
