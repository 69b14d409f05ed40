// Shares a stream and device memory with the host program's own CUDA code. docs/interop.md is the
// manual. In a build without CUDA these functions throw ErrorCode::no_device.
#pragma once

#include <reconcl/interop/adopted_array.hpp>

// As in <cuda.h>. A cudaStream_t is a CUstream.
using CUcontext = struct CUctx_st*;
using CUstream = struct CUstream_st*;

namespace reconcl {

namespace detail {
[[nodiscard]] RECONCL_API AdoptedBytes adopt_cuda_pointer(const Context& context,
                                                          const void* pointer, std::size_t count,
                                                          std::size_t element_size);
}

namespace cuda {

/// A context that works on `stream`, in that stream's CUDA context. Null stands for the default
/// stream of the thread's current one. CUDA counts no references, so both must outlive the result
/// and all that is made from it. Every call leaves the thread's current context as it was.
[[nodiscard]] RECONCL_API Context adopt_stream(CUstream stream, ContextOptions options = {});

/// `count` elements of device memory, which is neither copied nor freed. It must last until the
/// work that uses it is done.
template <class T>
[[nodiscard]] AdoptedArray<T> adopt_pointer(const Context& context, T* pointer, std::size_t count) {
    return {detail::adopt_cuda_pointer(context, pointer, count, sizeof(T)), count};
}

/// Valid while the context lives.
struct Handles {
    int device = 0;
    CUcontext context = nullptr;
    CUstream stream = nullptr;
};

[[nodiscard]] RECONCL_API Handles handles(const Context& context);

/// For the library's own use.
[[nodiscard]] RECONCL_API void* location(const Context& context, detail::Bytes bytes);

/// The device pointer of an array or view of `context`.
template <class Memory> [[nodiscard]] void* location(const Context& context, const Memory& memory) {
    return location(context, memory.bytes());
}

} // namespace cuda
} // namespace reconcl
