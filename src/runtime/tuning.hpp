#pragma once

#include <reconcl/context.hpp>

namespace reconcl::detail {

/// The candidates for each tuning value.
using SearchSpace = std::map<std::string, std::vector<std::int64_t>>;

/// The caller's choice, or else $RECONCL_PROFILE, or else what suits the device.
[[nodiscard]] Profile profile_for(const Device& device, const ContextOptions& options);

/// Whether there is a tuning/FAMILY.json.
[[nodiscard]] bool has_tuning(std::string_view family);

/// The profile's part of the file's "search" section, which may be empty.
[[nodiscard]] SearchSpace search_space(std::string_view family, Profile profile);

/// The values of tuning/FAMILY.json for a device: its profile's section, overlaid on a real GPU by
/// the vendor's and then by those of each entry of "devices" that is part of the device's name.
/// LANES of 0 stands for the device's own vector width.
[[nodiscard]] Defines shipped_tuning(std::string_view family, const Device& device,
                                     Profile profile);

/// Replaces values of `values`. A name that the family does not have is an error.
void overlay_tuning(std::string_view family, const Defines& changes, Defines& values);

} // namespace reconcl::detail
