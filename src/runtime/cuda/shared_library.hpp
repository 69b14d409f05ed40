// NVIDIA's libraries are opened on first use, so that a program starts where they are missing.
#pragma once

#include <string>

namespace reconcl::detail::cuda {

/// The libraries' names on this system. `release` is a major release of CUDA.
[[nodiscard]] std::string driver_file();
[[nodiscard]] std::string nvrtc_file(int release);
[[nodiscard]] std::string cublas_file(int release);

/// Stays loaded until the process ends, as drivers expect.
class SharedLibrary {
public:
    explicit SharedLibrary(const std::string& file);

    [[nodiscard]] static bool is_installed(const std::string& file);
    [[nodiscard]] void* find(const char* symbol) const;

private:
    void* handle_;
};

} // namespace reconcl::detail::cuda

// A member, of a class derived from SharedLibrary, that points to the function of that name. The
// name is expanded before it is quoted, because NVIDIA's headers append versions by macro.
#define RECONCL_QUOTE(name) #name
#define RECONCL_ENTRY(name)                                                                        \
    decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find(RECONCL_QUOTE(name)))
