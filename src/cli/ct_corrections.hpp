// The options of `ct recon` that correct the projections.
#pragma once

#include "cli/ct_inputs.hpp"

#include <reconcl/ct/reconstruct.hpp>

namespace reconcl::cli {

/// A command's own options, then those of the corrections.
[[nodiscard]] std::vector<Option> with_correction_options(std::vector<Option> options);

[[nodiscard]] ct::Corrections gather_corrections(const Arguments& arguments,
                                                 const CtInputs& inputs);

void record_corrections(Job& job, const ct::ReconstructOptions& options,
                        const ct::ReconstructReport& report);

} // namespace reconcl::cli
