// The OpenCL back end, as the rest of the runtime sees it.
#pragma once

#include "runtime/backend.hpp"

namespace reconcl::detail::opencl {

void append_devices(DeviceList& list);

[[nodiscard]] std::unique_ptr<Backend> open(const Device& device);

/// The OpenCL prelude, then `source`. OpenCL cannot pass a pointer into the middle of a buffer, so
/// each pointer parameter gains a byte offset, which the kernel's first statements apply.
[[nodiscard]] std::string translate(std::string_view source);

} // namespace reconcl::detail::opencl
