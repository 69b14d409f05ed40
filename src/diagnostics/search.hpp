// The tuner's search, apart from devices and files.
#pragma once

#include "runtime/tuning.hpp"

#include <reconcl/diagnostics.hpp>

namespace reconcl::diagnostics {

struct Trial {
    enum class Outcome { right, wrong, refused };

    Outcome outcome = Outcome::refused;
    double seconds = 0; ///< If right.
};

/// What the search asks of a device.
struct Trials {
    /// Checks and times the typical jobs.
    std::function<Trial(const Defines&)> time;
    /// Checks the small jobs of odd sizes.
    std::function<Trial::Outcome(const Defines&)> verify;
    /// Whether that many more trials fit in the budget.
    std::function<bool(int trials)> has_time_for;
};

/// Descends from `start` or `shipped`, whichever is better, one tuning value at a time. It moves
/// only to values that are right at every size and clearly faster, and confirms the gain at the
/// end, because the best of many timings is also the luckiest.
[[nodiscard]] Tuned search(const Defines& start, const Defines& shipped,
                           const detail::SearchSpace& space, const Trials& trials);

} // namespace reconcl::diagnostics
