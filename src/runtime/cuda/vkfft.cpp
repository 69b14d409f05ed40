#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/nvrtc.hpp"

#include <cuComplex.h>
#include <cuda_runtime.h>

#include <optional>

namespace reconcl::detail::cuda {
namespace {

// VkFFT also calls CUDA's runtime library. The driver does the same work in the current context.

cudaError_t as_runtime_result(CUresult result) {
    return result == CUDA_SUCCESS ? cudaSuccess : cudaErrorUnknown;
}

cudaError_t allocate(void** pointer, std::size_t bytes) {
    CUdeviceptr address = 0;
    const CUresult result = driver().cuMemAlloc(&address, bytes);
    *pointer = as_pointer(address);
    return as_runtime_result(result);
}

cudaError_t deallocate(void* pointer) {
    return as_runtime_result(driver().cuMemFree(reinterpret_cast<CUdeviceptr>(pointer)));
}

/// VkFFT copies on the default stream, with which a non-blocking stream keeps no order. It does so
/// while it plans, and between launches only if a grid is past CUDA's limits.
CUresult copy_in_order(CUdeviceptr destination, const void* source, std::size_t bytes) {
    CUresult result = driver().cuCtxSynchronize();
    if (result == CUDA_SUCCESS) {
        result = driver().cuMemcpyHtoD(destination, source, bytes);
    }
    return result == CUDA_SUCCESS ? driver().cuCtxSynchronize() : result;
}

cudaError_t upload(void* destination, const void* source, std::size_t bytes, cudaMemcpyKind kind) {
    return kind != cudaMemcpyHostToDevice
               ? cudaErrorNotSupported
               : as_runtime_result(
                     copy_in_order(reinterpret_cast<CUdeviceptr>(destination), source, bytes));
}

} // namespace
} // namespace reconcl::detail::cuda

// Points VkFFT's calls at the libraries that were loaded at run time. One that is missing from this
// list fails to link. Events serve only plans with several streams.
#define CUDA reconcl::detail::cuda
#define cudaMalloc CUDA::allocate
#define cudaFree CUDA::deallocate
#define cudaMemcpy CUDA::upload
#define cudaDeviceSynchronize() CUDA::as_runtime_result(CUDA::driver().cuCtxSynchronize())
#define cudaEventCreate(...) cudaErrorNotSupported
#define cudaEventDestroy(...) cudaErrorNotSupported
#define cudaEventRecord(...) cudaErrorNotSupported
#define cudaEventSynchronize(...) cudaErrorNotSupported
#define cuDeviceGetAttribute CUDA::driver().cuDeviceGetAttribute
#define cuFuncSetAttribute CUDA::driver().cuFuncSetAttribute
#define cuLaunchKernel CUDA::driver().cuLaunchKernel
#define cuMemcpyHtoD_v2 CUDA::copy_in_order
#define cuModuleGetFunction CUDA::driver().cuModuleGetFunction
#define cuModuleGetGlobal_v2 CUDA::driver().cuModuleGetGlobal_v2
#define cuModuleLoadDataEx CUDA::driver().cuModuleLoadDataEx
#define cuModuleUnload CUDA::driver().cuModuleUnload
#define nvrtcCompileProgram CUDA::nvrtc().nvrtcCompileProgram
#define nvrtcCreateProgram CUDA::nvrtc().nvrtcCreateProgram
#define nvrtcDestroyProgram CUDA::nvrtc().nvrtcDestroyProgram
#define nvrtcGetCUBIN CUDA::nvrtc().nvrtcGetCUBIN
#define nvrtcGetCUBINSize CUDA::nvrtc().nvrtcGetCUBINSize
#define nvrtcGetProgramLog CUDA::nvrtc().nvrtcGetProgramLog
#define nvrtcGetPTX CUDA::nvrtc().nvrtcGetPTX
#define nvrtcGetPTXSize CUDA::nvrtc().nvrtcGetPTXSize

#define VKFFT_BACKEND 1
#include "runtime/vkfft_plan.hpp"

namespace reconcl::detail::cuda {
namespace {

class CudaFft final : public AxisFft {
public:
    CudaFft(SharedStream stream, AxisLayout layout)
        : stream_(std::move(stream)), device_(stream_->device()), handle_(stream_->handle()) {
        VkFFTConfiguration fields{};
        fields.device = &device_;
        fields.stream = &handle_;
        fields.num_streams = 1; // Without this it ignores the stream.
        stream_->in_context([&] { plan_.emplace(fields, layout); });
    }
    CudaFft(const CudaFft&) = delete;
    CudaFft& operator=(const CudaFft&) = delete;
    ~CudaFft() override {
        stream_->release([&] { plan_.reset(); });
    }

    // A view's start goes into the pointer, since VkFFT's offsets cost a blocking copy per launch.
    void run(View<Complex> data, Direction direction) override {
        stream_->in_context(
            [&] { plan_->run({}, as_pointer(address_of(data.bytes())), 0, direction); });
    }

    [[nodiscard]] std::size_t memory_bytes() const override { return plan_->memory_bytes(); }

private:
    SharedStream stream_;
    CUdevice device_;
    CUstream handle_;
    std::optional<VkfftPlan> plan_;
};

} // namespace

std::unique_ptr<AxisFft> plan_vkfft(SharedStream stream, AxisLayout layout) {
    return std::make_unique<CudaFft>(std::move(stream), layout);
}

} // namespace reconcl::detail::cuda
