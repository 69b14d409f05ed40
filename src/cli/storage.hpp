// How an output's samples are stored: as floats, or in 16 bits.
#pragma once

#include "cli/job.hpp"

namespace reconcl::cli {

/// A command's own options, then --bits and --value-range.
[[nodiscard]] std::vector<Option> with_storage_options(std::vector<Option> options);

[[nodiscard]] io::ArrayInfo with_storage(io::ArrayInfo info, const Arguments& arguments);

/// Reports the range of a 16-bit output, and warns of what was clipped.
void record_storage(Job& job, const std::optional<io::Quantization>& quantization);

} // namespace reconcl::cli
