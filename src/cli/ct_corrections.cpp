#include "cli/ct_corrections.hpp"

#include "runtime/fail.hpp"

namespace reconcl::cli {

std::vector<Option> with_correction_options(std::vector<Option> options) { return options; }

ct::Corrections gather_corrections(const Arguments& /*arguments*/, const CtInputs& /*inputs*/) {
    return {};
}

void record_corrections(Job& job, const ct::ReconstructOptions& /*options*/,
                        const ct::ReconstructReport& report) {
    job.record("repaired_pixels", report.repaired_pixels);
    if (report.repaired_pixels > 0) {
        job.warn(fmt::format("{} dead pixels were repaired from their neighbours",
                             report.repaired_pixels));
    }
}

} // namespace reconcl::cli
