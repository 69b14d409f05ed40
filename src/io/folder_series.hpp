#pragma once

#include "io/failures.hpp"

namespace reconcl::io {

/// Refuses a folder whose files are not one series of projections: one that mixes several, or one
/// whose numbers skip, unless the caller has `listed_angles` for just the files that are there.
void require_one_series(const Path& folder, std::size_t listed_angles);

} // namespace reconcl::io
