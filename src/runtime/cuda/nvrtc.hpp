#pragma once

#include "runtime/cuda/shared_library.hpp"

#include <nvrtc.h>

#include <optional>

namespace reconcl::detail::cuda {

struct Nvrtc : SharedLibrary {
    RECONCL_ENTRY(nvrtcVersion);
    RECONCL_ENTRY(nvrtcGetErrorString);
    RECONCL_ENTRY(nvrtcGetNumSupportedArchs);
    RECONCL_ENTRY(nvrtcGetSupportedArchs);
    RECONCL_ENTRY(nvrtcCreateProgram);
    RECONCL_ENTRY(nvrtcDestroyProgram);
    RECONCL_ENTRY(nvrtcCompileProgram);
    RECONCL_ENTRY(nvrtcGetProgramLogSize);
    RECONCL_ENTRY(nvrtcGetProgramLog);
    RECONCL_ENTRY(nvrtcGetCUBINSize);
    RECONCL_ENTRY(nvrtcGetCUBIN);
    RECONCL_ENTRY(nvrtcGetPTXSize);
    RECONCL_ENTRY(nvrtcGetPTX);
};

[[nodiscard]] const Nvrtc& nvrtc();

/// The newest architecture that NVRTC knows and whose code runs on `architecture`.
[[nodiscard]] std::optional<int> nearest_target(int architecture);

} // namespace reconcl::detail::cuda
