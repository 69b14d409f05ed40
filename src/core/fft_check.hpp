#pragma once

#include "runtime/backend.hpp"

#include <reconcl/context.hpp>

namespace reconcl::detail {

/// Runs a plan both ways on a known signal. Some drivers miscompile VkFFT at some sizes, and
/// report no error.
[[nodiscard]] bool gives_known_answer(const Context& context, AxisFft& plan, AxisLayout layout);

} // namespace reconcl::detail
