#pragma once

#include <reconcl/context.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>

namespace reconcl::detail {

/// What this process can still take without swapping or passing the limit of a control group, as
/// containers and Slurm set one. Only Linux tells; `root` is where its proc and sys folders are.
[[nodiscard]] std::optional<std::uint64_t> free_host_bytes(const std::filesystem::path& root = "/");

/// What the context can still allocate. Other programs count only where the driver tells of them.
[[nodiscard]] std::uint64_t free_device_bytes(const Context& context);

} // namespace reconcl::detail
