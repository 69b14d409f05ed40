#include <reconcl/interop/cuda.hpp>

#include "runtime/adoption.hpp"
#include "runtime/cuda/driver.hpp"

#include <array>

namespace reconcl {
namespace {

using detail::cuda::driver;

struct Allocation {
    CUdeviceptr start = 0;
    std::size_t size = 0;        ///< Zero for memory that CUDA does not know.
    CUcontext context = nullptr; ///< Null for memory from a pool.
    int device = 0;
    unsigned is_managed = 0;
};

Allocation allocation_at(const detail::cuda::Stream& stream, CUdeviceptr address) {
    Allocation found;
    std::array attributes{CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                          CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                          CU_POINTER_ATTRIBUTE_IS_MANAGED};
    std::array<void*, attributes.size()> places{&found.start, &found.size, &found.context,
                                                &found.device, &found.is_managed};
    stream.call("looking up a pointer", driver().cuPointerGetAttributes,
                static_cast<unsigned>(places.size()), attributes.data(), places.data(), address);
    return found;
}

} // namespace

detail::AdoptedBytes detail::adopt_cuda_pointer(const Context& context, const void* pointer,
                                                std::size_t count, std::size_t element_size) {
    Backend& backend = backend_of_kind(context, BackendKind::cuda);
    const cuda::Stream& stream = cuda::stream_of(backend);
    const auto address = reinterpret_cast<CUdeviceptr>(pointer);
    require(address != 0, "the CUDA pointer to adopt is null");
    require(address % element_size == 0,
            "the CUDA pointer is not aligned to its element's {} bytes", element_size);
    const Allocation found = allocation_at(stream, address);
    require(found.size > 0, "the pointer to adopt is not CUDA memory: upload a host array instead");
    const bool is_reachable = found.context != nullptr ? found.context == stream.context()
                                                       : found.device == stream.device();
    require(is_reachable || found.is_managed != 0,
            "the pointer belongs to another CUDA context: adopt a stream of that context");
    require_room(found.start + found.size - address, 0, count, element_size);
    return {context, cuda::address_space_of(backend), address};
}

Context cuda::adopt_stream(CUstream stream, ContextOptions options) {
    require(stream != CU_STREAM_PER_THREAD,
            "the per-thread stream cannot be adopted, since a context may move between threads: "
            "create a stream");
    auto shared = std::make_shared<const detail::cuda::Stream>(stream);
    const Device device = detail::cuda::describe(shared->device());
    return {device, detail::cuda::open_on(std::move(shared)), std::move(options)};
}

cuda::Handles cuda::handles(const Context& context) {
    const detail::cuda::Stream& stream =
        detail::cuda::stream_of(detail::backend_of_kind(context, BackendKind::cuda));
    return {stream.device(), stream.context(), stream.handle()};
}

void* cuda::location(const Context& context, detail::Bytes bytes) {
    detail::require_owner(detail::backend_of_kind(context, BackendKind::cuda), bytes);
    return detail::cuda::as_pointer(detail::cuda::address_of(bytes));
}

} // namespace reconcl
