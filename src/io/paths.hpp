#pragma once

#include "io/failures.hpp"

namespace reconcl::io {

/// The absolute path that `path` leads to, through symbolic links and without a final slash. It
/// need not exist.
[[nodiscard]] Path resolved(const Path& path);

/// Stands in a folder of slices while they are being replaced, which cannot be done in one step.
constexpr std::string_view unfinished_note = "UNFINISHED.txt";

/// A new, hidden name in `folder` for an output that is not finished.
[[nodiscard]] Path draft_in(const Path& folder);

} // namespace reconcl::io
