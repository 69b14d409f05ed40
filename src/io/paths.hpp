#pragma once

#include "io/failures.hpp"

namespace reconcl::io {

/// The absolute path that `path` leads to, through symbolic links and without a final slash. It
/// need not exist.
[[nodiscard]] Path resolved(const Path& path);

/// A new, hidden name in `folder` for an output that is not finished.
[[nodiscard]] Path draft_in(const Path& folder);

} // namespace reconcl::io
