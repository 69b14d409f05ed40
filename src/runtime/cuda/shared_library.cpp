#include "runtime/cuda/shared_library.hpp"

#include "runtime/fail.hpp"

#include <dlfcn.h>

namespace reconcl::detail::cuda {
namespace {

void* load(const std::string& file) { return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL); }

} // namespace

SharedLibrary::SharedLibrary(const std::string& file) : handle_(load(file)) {
    if (handle_ == nullptr) {
        fail(ErrorCode::device_failure,
             "cannot load {}: install it, or put its folder on LD_LIBRARY_PATH", file);
    }
}

bool SharedLibrary::is_installed(const std::string& file) { return load(file) != nullptr; }

void* SharedLibrary::find(const char* symbol) const {
    void* address = dlsym(handle_, symbol);
    if (address == nullptr) {
        fail(ErrorCode::device_failure, "the CUDA libraries lack {}: update them", symbol);
    }
    return address;
}

} // namespace reconcl::detail::cuda
