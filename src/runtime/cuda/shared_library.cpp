#include "runtime/cuda/shared_library.hpp"

#include "runtime/fail.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace reconcl::detail::cuda {
namespace {

#ifdef _WIN32
constexpr bool on_windows = true;
void* load(const std::string& file) { return LoadLibraryA(file.c_str()); }
void* address_in(void* library, const char* symbol) {
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), symbol));
}
#else
constexpr bool on_windows = false;
void* load(const std::string& file) { return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL); }
void* address_in(void* library, const char* symbol) { return dlsym(library, symbol); }
#endif

} // namespace

std::string driver_file() { return on_windows ? "nvcuda.dll" : "libcuda.so.1"; }

std::string nvrtc_file(int release) {
    return on_windows ? fmt::format("nvrtc64_{}0_0.dll", release)
                      : fmt::format("libnvrtc.so.{}", release);
}

std::string cublas_file(int release) {
    return on_windows ? fmt::format("cublas64_{}.dll", release)
                      : fmt::format("libcublas.so.{}", release);
}

SharedLibrary::SharedLibrary(const std::string& file) : handle_(load(file)) {
    if (handle_ == nullptr) {
        fail(ErrorCode::device_failure, "cannot load {}: install it, or put its folder on {}", file,
             on_windows ? "PATH" : "LD_LIBRARY_PATH");
    }
}

bool SharedLibrary::is_installed(const std::string& file) { return load(file) != nullptr; }

void* SharedLibrary::find(const char* symbol) const {
    void* address = address_in(handle_, symbol);
    if (address == nullptr) {
        fail(ErrorCode::device_failure, "the CUDA libraries lack {}: update them", symbol);
    }
    return address;
}

} // namespace reconcl::detail::cuda
