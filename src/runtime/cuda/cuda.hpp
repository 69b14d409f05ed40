// The CUDA back end, as the rest of the runtime sees it. It exists if RECONCL_WITH_CUDA is defined.
#pragma once

#include "runtime/backend.hpp"

namespace reconcl::detail::cuda {

/// Adds nothing, and no problem either, on a machine without NVIDIA's driver.
void append_devices(DeviceList& list);

[[nodiscard]] std::unique_ptr<Backend> open(const Device& device);

[[nodiscard]] std::uint64_t free_bytes(const Device& device);

/// The CUDA prelude, then `source`.
[[nodiscard]] std::string translate(std::string_view source);

struct Compiled {
    std::string image; ///< Machine code, or PTX for a GPU that is newer than NVRTC.
    std::string log;   ///< With each kernel's registers and spills.
};

/// Needs NVRTC, but no driver. `architecture` is 90 for compute capability 9.0.
[[nodiscard]] Compiled compile(std::string_view name, const std::string& translated,
                               int architecture);

} // namespace reconcl::detail::cuda
