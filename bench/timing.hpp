#pragma once

#include "diagnostics/timing.hpp"

namespace reconcl::bench {

using diagnostics::median_seconds;

} // namespace reconcl::bench
