#pragma once

#include <reconcl/export.hpp>

#include <functional>
#include <string_view>

namespace reconcl {

/// Called on the caller's thread during long work, with the fraction of `stage` (a phrase such
/// as "reconstructing") that is done.
/// Returning false cancels the work, which then throws ErrorCode::cancelled unless it documents
/// another way to stop. An empty function never cancels.
using Progress = std::function<bool(std::string_view stage, double fraction)>;

/// Calls `progress`, and throws ErrorCode::cancelled if it asks to stop.
RECONCL_API void report_progress(const Progress& progress, std::string_view stage, double fraction);

} // namespace reconcl
