#include <reconcl/progress.hpp>

#include "runtime/fail.hpp"

namespace reconcl {

void report_progress(const Progress& progress, std::string_view stage, double fraction) {
    if (progress && !progress(stage, fraction)) {
        fail(ErrorCode::cancelled, "cancelled while {}", stage);
    }
}

} // namespace reconcl
