#pragma once

#include "io/failures.hpp"

#include <reconcl/io/array_file.hpp>
#include <reconcl/io/scan.hpp>

namespace reconcl::io {

/// A stack with its frames and rows exchanged. It makes views of sinograms.
[[nodiscard]] std::unique_ptr<StackReader>
exchange_rows_and_frames(std::unique_ptr<StackReader> stack);

/// A scan that has only projections. Messages call the array `name`.
[[nodiscard]] Scan as_scan(const Path& name, std::unique_ptr<ArrayReader> array);

/// Refuses flat or dark frames that do not fit the projections; see open_calibration().
[[nodiscard]] std::unique_ptr<StackReader>
as_calibration(const Path& name, std::unique_ptr<StackReader> frames, StackShape projections);

} // namespace reconcl::io
