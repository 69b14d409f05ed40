#include <reconcl/interop/opencl.hpp>

#include "runtime/adoption.hpp"
#include "runtime/opencl/compute.hpp"

namespace reconcl {
namespace {

namespace compute = boost::compute;
using detail::opencl::while_doing;

void require_usable(const compute::buffer& memory, const compute::context& context,
                    bool is_written) {
    require(memory.get_memory_type() == CL_MEM_OBJECT_BUFFER,
            "an OpenCL image cannot be adopted: copy it with clEnqueueCopyImageToBuffer");
    require(memory.get_context() == context,
            "the buffer belongs to another OpenCL context: adopt a queue of that context");
    const cl_mem_flags flags = memory.get_memory_flags();
    require((flags & CL_MEM_WRITE_ONLY) == 0,
            "the buffer is CL_MEM_WRITE_ONLY, but kernels also read their outputs: create it "
            "with CL_MEM_READ_WRITE");
    require((flags & CL_MEM_READ_ONLY) == 0 || !is_written,
            "the buffer is CL_MEM_READ_ONLY: adopt it for reading only, or create it with "
            "CL_MEM_READ_WRITE");
}

} // namespace

detail::AdoptedBytes detail::adopt_cl_mem(const Context& context, cl_mem buffer, std::size_t first,
                                          std::size_t count, std::size_t element_size,
                                          bool is_written) {
    Backend& backend = backend_of_kind(context, BackendKind::opencl);
    require(buffer != nullptr, "the OpenCL buffer to adopt is null");
    return while_doing("adopting a buffer", [&] {
        const compute::buffer memory(buffer);
        require_usable(memory, opencl::queue_of(backend).get_context(), is_written);
        require_room(memory.size(), first, count, element_size);
        // A sub-buffer becomes a stretch of its parent, so that overlaps are seen.
        cl_mem parent = memory.get_info<cl_mem>(CL_MEM_ASSOCIATED_MEMOBJECT);
        const auto origin = memory.get_info<std::size_t>(CL_MEM_OFFSET);
        require(origin % element_size == 0,
                "the sub-buffer starts at byte {}, which is no multiple of the element's {}",
                origin, element_size);
        return AdoptedBytes{context,
                            opencl::buffer_for(backend, parent != nullptr ? parent : buffer),
                            origin + first * element_size};
    });
}

Context opencl::adopt_queue(cl_command_queue queue, ContextOptions options) {
    require(queue != nullptr, "the OpenCL queue to adopt is null");
    return while_doing("adopting a queue", [&] {
        const compute::command_queue retained(queue);
        require((retained.get_properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0,
                "the OpenCL queue runs commands out of order: adopt one that was created without "
                "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE");
        const Device device = detail::opencl::describe(retained.get_device());
        return Context(device, detail::opencl::open_on(retained, device), std::move(options));
    });
}

opencl::Handles opencl::handles(const Context& context) {
    const compute::command_queue& queue =
        detail::opencl::queue_of(detail::backend_of_kind(context, BackendKind::opencl));
    return while_doing("describing a queue", [&] {
        return Handles{queue.get_device().id(), queue.get_context().get(), queue.get()};
    });
}

opencl::Location opencl::location(const Context& context, detail::Bytes bytes) {
    detail::require_owner(detail::backend_of_kind(context, BackendKind::opencl), bytes);
    return {bytes.buffer != nullptr ? detail::opencl::memory_of(bytes).get() : nullptr,
            bytes.offset};
}

} // namespace reconcl
