// Boost.Compute, and the translation of its exceptions.
#pragma once

#include "runtime/backend.hpp"
#include "runtime/fail.hpp"

#include <boost/compute/buffer.hpp>
#include <boost/compute/command_queue.hpp>
#include <boost/compute/exception/opencl_error.hpp>

namespace reconcl::detail::opencl {

namespace compute = boost::compute;

/// Runs driver calls, and rethrows their failure as an Error that says what was going on.
template <class Calls> decltype(auto) while_doing(std::string_view activity, Calls&& calls) {
    try {
        return std::forward<Calls>(calls)();
    } catch (const compute::opencl_error& error) {
        // Drivers allocate lazily, so any call can be the one that runs out of memory.
        const bool memory = error.error_code() == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                            error.error_code() == CL_OUT_OF_HOST_MEMORY;
        fail(memory ? ErrorCode::out_of_memory : ErrorCode::device_failure,
             "the OpenCL driver failed while {}: {} ({}). {}", activity, error.error_string(),
             error.error_code(),
             memory
                 ? "It is out of memory: set a lower budget, or close other programs on the device"
                 : "Open the device again, and if this recurs test it with reconcl check");
    }
}

inline void check(cl_int status) {
    if (status != CL_SUCCESS) {
        throw compute::opencl_error(status);
    }
}

struct ClBuffer : Buffer {
    ClBuffer(const Backend& owner, compute::buffer held) : Buffer(owner), memory(std::move(held)) {}

    compute::buffer memory;
};

inline const compute::buffer& memory_of(Bytes bytes) {
    return static_cast<const ClBuffer&>(*bytes.buffer).memory;
}

/// Throws ErrorCode::no_device if the library cannot use the device.
[[nodiscard]] Device describe(const compute::device& device);

/// A back end on the host program's queue.
[[nodiscard]] std::unique_ptr<Backend> open_on(const compute::command_queue& queue,
                                               const Device& device);
[[nodiscard]] const compute::command_queue& queue_of(const Backend& backend);
/// The one Buffer that stands for the host program's `memory`, for as long as anything holds it.
[[nodiscard]] std::shared_ptr<Buffer> buffer_for(Backend& backend, cl_mem memory);

[[nodiscard]] std::unique_ptr<Module> compile_module(const compute::command_queue& queue,
                                                     std::string_view name,
                                                     const std::string& source);
[[nodiscard]] std::unique_ptr<Module> load_module(const compute::command_queue& queue,
                                                  const std::string& binary);
[[nodiscard]] std::unique_ptr<AxisFft> plan_vkfft(const compute::command_queue& queue,
                                                  AxisLayout layout);

} // namespace reconcl::detail::opencl
