#pragma once

#include "runtime/backend.hpp"
#include "runtime/fail.hpp"

#include <reconcl/context.hpp>

namespace reconcl::detail {

/// Throws if `memory` was allocated by another context.
inline void require_owner(const Backend& backend, Bytes memory) {
    require(memory.buffer == nullptr || memory.buffer->belongs_to(backend),
            "an array of one context was given to another");
}

/// What a context shares with its programs, kernels and arrays, which may outlive it.
struct Queue {
    Device device;
    DeviceLimits limits;
    std::unique_ptr<Backend> backend;
    ContextStatistics statistics;
    LogCallback log_callback;

    void log(LogLevel level, std::string_view message) const {
        if (log_callback) {
            log_callback(level, message);
        }
    }

    void require_own(Bytes memory) const { require_owner(*backend, memory); }
};

} // namespace reconcl::detail
