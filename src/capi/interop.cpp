#include "capi/array.hpp"

#include <reconcl/interop/cuda.hpp>
#include <reconcl/interop/opencl.hpp>

using namespace reconcl;
using namespace reconcl::capi;

namespace {

bool is_read_only(int32_t access) { return choose("access", access, std::array{false, true}); }

} // namespace

reconcl_status reconcl_opencl_adopt_queue(void* queue, const reconcl_context_options* options,
                                          reconcl_context* context) {
    return create_context(options, context, [&](const ContextOptions& settings) {
        return std::vector{opencl::adopt_queue(static_cast<cl_command_queue>(queue), settings)};
    });
}

reconcl_status reconcl_opencl_adopt_buffer(reconcl_context context, void* buffer, uint64_t first,
                                           uint64_t length, int32_t access, reconcl_array* array) {
    return create(context, array, [&](const Context& opened) {
        auto* const memory = static_cast<cl_mem>(buffer);
        if (is_read_only(access)) {
            return std::make_unique<DeviceArray>(
                opencl::adopt_buffer<const float>(opened, memory, length, first), true);
        }
        return std::make_unique<DeviceArray>(
            opencl::adopt_buffer<float>(opened, memory, length, first), false);
    });
}

reconcl_status reconcl_opencl_queue(reconcl_context context, void** queue) {
    return with_session(context, [&](Session& session) {
        place("the queue", queue) = opencl::handles(session.context()).queue;
    });
}

reconcl_status reconcl_opencl_buffer(reconcl_array array, void** buffer, uint64_t* offset_bytes) {
    return with<DeviceArray>(array, [&](const DeviceArray& found) {
        const opencl::Location where = opencl::location(found.context(), found.to_read());
        place("the buffer", buffer) = where.buffer;
        place("the offset", offset_bytes) = where.offset_bytes;
    });
}

reconcl_status reconcl_cuda_adopt_stream(void* stream, const reconcl_context_options* options,
                                         reconcl_context* context) {
    return create_context(options, context, [&](const ContextOptions& settings) {
        return std::vector{cuda::adopt_stream(static_cast<CUstream>(stream), settings)};
    });
}

reconcl_status reconcl_cuda_adopt_pointer(reconcl_context context, void* pointer, uint64_t length,
                                          int32_t access, reconcl_array* array) {
    return create(context, array, [&](const Context& opened) {
        return std::make_unique<DeviceArray>(
            cuda::adopt_pointer(opened, static_cast<float*>(pointer), length),
            is_read_only(access));
    });
}

reconcl_status reconcl_cuda_stream(reconcl_context context, void** stream) {
    return with_session(context, [&](Session& session) {
        place("the stream", stream) = cuda::handles(session.context()).stream;
    });
}

reconcl_status reconcl_cuda_pointer(reconcl_array array, void** pointer) {
    return with<DeviceArray>(array, [&](const DeviceArray& found) {
        place("the address", pointer) = cuda::location(found.context(), found.to_read());
    });
}
