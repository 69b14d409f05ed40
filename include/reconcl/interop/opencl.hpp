// Shares a queue and buffers with the host program's own OpenCL code. docs/interop.md is the
// manual.
#pragma once

#include <reconcl/interop/adopted_array.hpp>

// As in <CL/cl.h>, which the program includes at the version that it chooses.
using cl_device_id = struct _cl_device_id*;
using cl_context = struct _cl_context*;
using cl_command_queue = struct _cl_command_queue*;
using cl_mem = struct _cl_mem*;

namespace reconcl {

namespace detail {
[[nodiscard]] RECONCL_API AdoptedBytes adopt_cl_mem(const Context& context, cl_mem buffer,
                                                    std::size_t first, std::size_t count,
                                                    std::size_t element_size, bool is_written);
}

namespace opencl {

/// A context that works on an in-order `queue`, in that queue's OpenCL context and on its device.
/// It retains them, and its work takes its place among the program's own commands.
[[nodiscard]] RECONCL_API Context adopt_queue(cl_command_queue queue, ContextOptions options = {});

/// `count` elements of a buffer or sub-buffer from element `first`, which is retained and not
/// copied. T must be const for a CL_MEM_READ_ONLY buffer.
template <class T>
[[nodiscard]] AdoptedArray<T> adopt_buffer(const Context& context, cl_mem buffer, std::size_t count,
                                           std::size_t first = 0) {
    return {detail::adopt_cl_mem(context, buffer, first, count, sizeof(T), !std::is_const_v<T>),
            count};
}

/// Valid while the context lives. Retain what must last longer.
struct Handles {
    cl_device_id device = nullptr;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
};

[[nodiscard]] RECONCL_API Handles handles(const Context& context);

/// Valid while the array lives. An empty array may have no buffer.
struct Location {
    cl_mem buffer = nullptr;
    std::size_t offset_bytes = 0;
};

/// For the library's own use.
[[nodiscard]] RECONCL_API Location location(const Context& context, detail::Bytes bytes);

/// Where an array or view of `context` lies.
template <class Memory>
[[nodiscard]] Location location(const Context& context, const Memory& memory) {
    return location(context, memory.bytes());
}

} // namespace opencl
} // namespace reconcl
