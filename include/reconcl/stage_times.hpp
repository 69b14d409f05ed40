#pragma once

#include <chrono>
#include <map>
#include <string>

namespace reconcl {

/// Wall-clock seconds by stage. Stages that run side by side add up to more than the total.
using StageTimes = std::map<std::string, double>;

/// Adds its lifetime to a count of seconds.
class ScopedTimer {
public:
    explicit ScopedTimer(double& seconds) : seconds_(&seconds) {}
    ScopedTimer(const ScopedTimer&) = delete;
    ScopedTimer& operator=(const ScopedTimer&) = delete;
    ~ScopedTimer() { *seconds_ += std::chrono::duration<double>(Clock::now() - start_).count(); }

private:
    using Clock = std::chrono::steady_clock;
    double* seconds_;
    Clock::time_point start_ = Clock::now();
};

} // namespace reconcl
