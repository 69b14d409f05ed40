#include "io/tiff/handle.hpp"

#include <array>
#include <cstdio>

namespace reconcl::io {
namespace {

constexpr int handled = 1; // Keeps libtiff from calling its own handler, which prints.

int keep_message(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format,
                 va_list values) {
    if (kept != nullptr) {
        std::array<char, 256> message{};
        std::vsnprintf(message.data(), message.size(), format, values);
        *static_cast<std::string*>(kept) = message.data();
    }
    return handled;
}

} // namespace

TiffHandle::TiffHandle(const Path& path, const char* mode) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, nullptr);
#ifdef _WIN32
    tiff_.reset(TIFFOpenWExt(path.c_str(), mode, options.get()));
#else
    tiff_.reset(TIFFOpenExt(path.c_str(), mode, options.get()));
#endif
}

} // namespace reconcl::io
