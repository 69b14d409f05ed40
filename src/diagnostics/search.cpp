#include "diagnostics/search.hpp"

#include <limits>
#include <set>

namespace reconcl::diagnostics {
namespace {

using Outcome = Trial::Outcome;

/// Smaller gains are within the noise of a timing.
constexpr double clear_gain = 1.03;
constexpr int confirming_trials = 2;

class Descent {
public:
    Descent(const Defines& start, const Trials& trials)
        : trials_(trials), state_{.before = start, .after = start, .works = false} {}

    /// Returns false once the time is up.
    bool consider(const Defines& values) {
        if (seen_.contains(values)) {
            return true;
        }
        const bool moved = state_.after != state_.before;
        if (!trials_.has_time_for(1 + (moved ? confirming_trials : 0))) {
            return false;
        }
        seen_.insert(values);
        ++state_.tried;
        Trial trial = trials_.time(values);
        if (trial.outcome == Outcome::right && trial.seconds * clear_gain < best_seconds_) {
            trial.outcome = trials_.verify(values);
            if (trial.outcome == Outcome::right) {
                accept(values, trial.seconds);
            }
        }
        state_.wrong += trial.outcome == Outcome::wrong ? 1 : 0;
        return true;
    }

    /// Returns false if the time was up before no single change helped any more.
    bool descend(const detail::SearchSpace& space) {
        for (std::size_t tried = 0; tried != state_.tried;) {
            tried = state_.tried;
            for (const auto& [name, candidates] : space) {
                for (const std::int64_t candidate : candidates) {
                    Defines values = state_.after;
                    values[name] = candidate;
                    if (!consider(values)) {
                        return false;
                    }
                }
            }
        }
        return true;
    }

    Tuned confirmed() {
        if (state_.after != state_.before && start_works_) {
            const Trial before = trials_.time(state_.before);
            const Trial after = trials_.time(state_.after);
            if (after.outcome == Outcome::right && after.seconds * clear_gain < before.seconds) {
                state_.speedup = before.seconds / after.seconds;
            } else {
                state_.after = state_.before;
            }
        }
        return state_;
    }

private:
    void accept(const Defines& values, double seconds) {
        state_.after = values;
        state_.works = true;
        start_works_ = start_works_ || values == state_.before;
        best_seconds_ = seconds;
    }

    const Trials& trials_;
    Tuned state_;
    std::set<Defines> seen_;
    bool start_works_ = false;
    double best_seconds_ = std::numeric_limits<double>::infinity();
};

} // namespace

Tuned search(const Defines& start, const Defines& shipped, const detail::SearchSpace& space,
             const Trials& trials) {
    Descent descent(start, trials);
    const bool exhausted =
        descent.consider(start) && descent.consider(shipped) && descent.descend(space);
    Tuned result = descent.confirmed();
    result.exhausted = exhausted;
    result.works = result.works || result.tried == 0;
    return result;
}

} // namespace reconcl::diagnostics
