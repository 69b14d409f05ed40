#include "mock.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <map>
#include <utility>

struct CUctx_st {
    int references = 0;
};

struct CUstream_st {
    CUcontext context;
    std::vector<std::function<void()>> queued;
};

struct CUfunc_st {
    CUcontext context;
    std::string name;
};

struct CUmod_st {
    CUcontext context;
    std::list<CUfunc_st> functions;
};

namespace reconcl::mock {
namespace {

constexpr std::size_t device_bytes = std::size_t{1} << 30U;

struct Allocation {
    CUcontext context;
    std::vector<char> bytes;
};

std::array<CUctx_st, 2> contexts;
thread_local std::vector<CUcontext> current;
std::list<CUstream_st> streams;
std::list<CUmod_st> modules;
std::map<const void*, Allocation> allocations;

CUresult fault(const char* what) {
    controls().faults.emplace_back(what);
    return CUDA_ERROR_INVALID_VALUE;
}

CUcontext active() { return current.empty() ? nullptr : current.back(); }

void* pointer(CUdeviceptr address) {
    return reinterpret_cast<void*>(address); // NOLINT(performance-no-int-to-ptr)
}

CUresult in_context(const std::function<void()>& call) {
    if (active() == nullptr) {
        return fault("no context is current");
    }
    call();
    return CUDA_SUCCESS;
}

/// The tests have one stream in each context.
CUresult destroy(CUcontext owner, const std::function<void()>& call) {
    const bool busy = std::ranges::any_of(streams, [&](const CUstream_st& stream) {
        return stream.context == owner && !stream.queued.empty();
    });
    return owner != active() ? fault("destroyed in another context")
           : busy            ? fault("destroyed while work is queued")
                             : in_context(call);
}

CUresult allocate(void** address, std::size_t size) {
    return size > device_bytes / 2 ? CUDA_ERROR_OUT_OF_MEMORY : in_context([&] {
        Allocation allocation{active(), std::vector<char>(size, 'x')};
        *address = allocation.bytes.data();
        allocations.emplace(*address, std::move(allocation));
    });
}

CUresult deallocate(void* address) {
    return destroy(allocations.at(address).context, [&] { allocations.erase(address); });
}

const Allocation* allocation_at(const void* address) {
    auto after = allocations.upper_bound(address);
    if (after == allocations.begin()) {
        return nullptr;
    }
    const Allocation& found = (--after)->second;
    return address < found.bytes.data() + found.bytes.size() ? &found : nullptr;
}

bool is_own_memory(const void* address) {
    const Allocation* found = allocation_at(address);
    return found != nullptr && found->context == active();
}

CUdevice device_of(CUcontext context) { return static_cast<CUdevice>(context - contexts.data()); }

} // namespace

Controls& controls() {
    static Controls shared;
    return shared;
}

std::size_t open_resources() {
    return contexts[0].references + contexts[1].references + current.size() + streams.size() +
           modules.size() + allocations.size();
}

CUresult enqueue(CUstream stream, const std::vector<const void*>& memory,
                 std::function<void()> work) {
    if (stream == nullptr || stream->context != active()) {
        return fault("work on the default stream, or on that of another context");
    }
    if (!std::ranges::all_of(memory, is_own_memory)) {
        return fault("an address outside the context's memory");
    }
    stream->queued.push_back(std::move(work));
    return CUDA_SUCCESS;
}

} // namespace reconcl::mock

using namespace reconcl::mock;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned) { return controls().init_result; }
CUresult cuDriverGetVersion(int* version) { return *version = controls().version, CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult, const char** name) { return *name = "MOCK", CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { return *count = contexts.size(), CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return *bytes = device_bytes, CUDA_SUCCESS; }

CUresult cuMemGetInfo(size_t* free, size_t* total) {
    return in_context([&] { *free = (*total = device_bytes) / 2; });
}

// NVRTC asks whichever driver is loaded for its compiler cache.
CUresult cuGetExportTable(const void**, const CUuuid*) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
    std::strncpy(name, "Mock GPU", length);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
    const std::map<CUdevice_attribute, int> values{
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, controls().architecture / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, controls().architecture % 10},
        {CU_DEVICE_ATTRIBUTE_INTEGRATED, 0},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 2147483647},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 49152},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 232448},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32}};
    *value = values.contains(which) ? values.at(which) : 1;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    *context = &contexts.at(device);
    ++contexts.at(device).references;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    return --contexts.at(device).references < 0 ? fault("released twice") : CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    if (context->references == 0) {
        return fault("a context was used after its release");
    }
    current.push_back(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext*) {
    return in_context([] { current.pop_back(); });
}

CUresult cuCtxGetCurrent(CUcontext* context) { return *context = active(), CUDA_SUCCESS; }

CUresult cuCtxGetDevice(CUdevice* device) {
    return in_context([&] { *device = device_of(active()); });
}

CUresult cuCtxSynchronize() {
    return in_context([] {
        for (CUstream_st& stream : streams) {
            if (stream.context == active()) {
                cuStreamSynchronize(&stream);
            }
        }
    });
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
    return in_context([&] { *stream = &streams.emplace_back(CUstream_st{active()}); });
}

CUresult cuStreamDestroy(CUstream stream) {
    return destroy(stream->context,
                   [&] { streams.remove_if([&](auto& other) { return &other == stream; }); });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
    *context = stream != nullptr ? stream->context : active();
    return *context != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuStreamQuery(CUstream stream) {
    return stream->queued.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamSynchronize(CUstream stream) {
    const CUresult result = enqueue(stream, {}, [] {});
    std::ranges::for_each(std::exchange(stream->queued, {}), [](auto& work) { work(); });
    return result;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
    void* allocated = nullptr;
    const CUresult result = allocate(&allocated, size);
    *address = reinterpret_cast<CUdeviceptr>(allocated);
    return result;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* which, void** places,
                                CUdeviceptr address) {
    const Allocation* found = allocation_at(pointer(address));
    for (unsigned i = 0; found != nullptr && i < count; ++i) {
        if (which[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) {
            *static_cast<CUdeviceptr*>(places[i]) = reinterpret_cast<CUdeviceptr>(&found->bytes[0]);
        } else if (which[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) {
            *static_cast<size_t*>(places[i]) = found->bytes.size();
        } else if (which[i] == CU_POINTER_ATTRIBUTE_CONTEXT) {
            *static_cast<CUcontext*>(places[i]) = controls().pools ? nullptr : found->context;
        } else if (which[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
            *static_cast<int*>(places[i]) = device_of(found->context);
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) { return deallocate(pointer(address)); }
CUresult cuMemAllocHost(void** address, size_t size) { return allocate(address, size); }
CUresult cuMemFreeHost(void* address) { return deallocate(address); }

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
    ++controls().default_stream_calls;
    std::memcpy(pointer(to), from, size);
    return is_own_memory(pointer(to)) ? CUDA_SUCCESS : fault("a copy to foreign memory");
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
    return enqueue(stream, {pointer(to)}, [=] { std::memcpy(pointer(to), from, size); });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
    return enqueue(stream, {pointer(from)}, [=] { std::memcpy(to, pointer(from), size); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    return enqueue(stream, {pointer(to), pointer(from)},
                   [=] { std::memcpy(pointer(to), pointer(from), size); });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
    return enqueue(stream, {pointer(to)}, [=] { std::memset(pointer(to), value, size); });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned, CUjit_option*, void**) {
    const std::string_view text(static_cast<const char*>(image));
    const bool is_cubin = text.starts_with("\177ELF");
    if (!is_cubin && text.find(".entry") == std::string_view::npos) {
        return CUDA_ERROR_INVALID_IMAGE;
    }
    controls().loaded.emplace_back(is_cubin ? "cubin" : "ptx");
    return in_context([&] { *module = &modules.emplace_back(CUmod_st{active()}); });
}

CUresult cuModuleUnload(CUmodule module) {
    return destroy(module->context,
                   [&] { modules.remove_if([&](auto& other) { return &other == module; }); });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    return in_context(
        [&] { *function = &module->functions.emplace_back(CUfunc_st{module->context, name}); });
}

CUresult cuModuleGetGlobal(CUdeviceptr*, size_t*, CUmodule, const char*) {
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction) {
    return in_context([&] { *value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 512 : 0; });
}

CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) {
    return in_context([] {});
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups_x, unsigned groups_y,
                        unsigned groups_z, unsigned x, unsigned y, unsigned z, unsigned,
                        CUstream stream, void** arguments, void**) {
    if (function->context != active()) {
        return fault("a kernel of another context");
    }
    if (controls().on_launch) {
        controls().on_launch(
            {function->name, {groups_x, groups_y, groups_z}, {x, y, z}, arguments});
    }
    if (stream == nullptr) {
        ++controls().default_stream_calls;
        return CUDA_SUCCESS;
    }
    return enqueue(stream, {}, [] {});
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
