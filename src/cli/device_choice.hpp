#pragma once

#include "cli/ranks.hpp"

namespace reconcl::cli {

struct DeviceChoice {
    std::vector<Device> devices; ///< Several only for `all`.
    std::size_t processes_per_device = 1;
};

/// This process's devices. The ranks on a host spread over those that --device matches.
[[nodiscard]] DeviceChoice choose_devices(const Arguments& arguments, const Ranks* ranks);

} // namespace reconcl::cli
