#pragma once

#include <reconcl/export.hpp>

#include <stdexcept>
#include <string>

namespace reconcl {

/// Why a call failed. The values are stable across releases.
enum class ErrorCode {
    invalid_argument = 1, ///< An option, size or geometry that cannot be right.
    invalid_input = 2,    ///< A file or data set that is missing, damaged or inconsistent.
    no_device = 3,        ///< No device of the requested kind is installed.
    device_failure = 4,   ///< The driver failed, or the device gave a wrong answer.
    out_of_memory = 5,    ///< The device cannot hold the job.
    write_failure = 6,    ///< An output could not be written.
    cancelled = 7,        ///< A progress callback asked to stop.
};

/// The library's one exception type. The message names the cause and, where there is one, the
/// remedy.
class RECONCL_API Error : public std::runtime_error {
public:
    Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

    [[nodiscard]] ErrorCode code() const noexcept { return code_; }

private:
    ErrorCode code_;
};

} // namespace reconcl
