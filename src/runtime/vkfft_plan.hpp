// VkFFT with its traps handled, for whichever VKFFT_BACKEND the including file has defined. That
// file includes its driver's headers first. Everything here has internal linkage, so that two
// back ends fit in one library.
#pragma once

#include "runtime/backend.hpp"
#include "runtime/classic_locale.hpp"
#include "runtime/fail.hpp"

// What VkFFT includes must already be there, or it would land in the namespace below.
#include <array>
#include <cinttypes>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <math.h> // NOLINT(modernize-deprecated-headers)
#include <memory.h>
#include <stdlib.h> // NOLINT(modernize-deprecated-headers)

namespace { // NOLINT(misc-anonymous-namespace-in-header, cert-dcl59-cpp)

// VkFFT switches the whole process's locale while it plans, and prints to stdout.
#define setlocale(category, locale) nullptr
#define printf(...) static_cast<void>(0)
#include <vkFFT.h>
#undef printf
#undef setlocale

/// A transform along one axis. VkFFT keeps pointers into this object, so it cannot move.
class VkfftPlan {
public:
    /// cl_mem or a CUDA pointer.
    using Memory = std::remove_pointer_t<decltype(VkFFTConfiguration::buffer)>;

    /// `configuration` has only the back end's own fields set.
    VkfftPlan(VkFFTConfiguration configuration, reconcl::detail::AxisLayout layout)
        : length_(layout.length), bytes_(layout.size() * sizeof(reconcl::Complex)) {
        const bool strided = layout.inner > 1;
        configuration.FFTdim = strided ? 2 : 1;
        configuration.size[0] = strided ? layout.inner : layout.length;
        configuration.size[1] = strided ? layout.length : 1;
        configuration.size[2] = 1;
        configuration.omitDimension[0] = strided ? 1 : 0;
        configuration.numberBatches = layout.outer;
        configuration.bufferStride[0] = configuration.size[0];
        configuration.bufferStride[1] = layout.length * layout.inner;
        configuration.bufferStride[2] = layout.length * layout.inner;
        configuration.bufferSize = &bytes_;
        configuration.useLUT = 1; // Computed twiddle factors cost three digits on GPUs.

        const reconcl::ClassicLocale locale;
        check(initializeVkFFT(&application_, configuration), "plan");
    }
    VkfftPlan(const VkfftPlan&) = delete;
    VkfftPlan& operator=(const VkfftPlan&) = delete;
    ~VkfftPlan() { deleteVkFFT(&application_); }

    /// `launch` has only the back end's own fields set. An offset needs specifyOffsetsAtLaunch.
    void run(VkFFTLaunchParams launch, Memory memory, std::size_t offset,
             reconcl::detail::Direction direction) {
        // VkFFT notices another buffer only by the address of its handle, so alternate between two.
        memory_.fill(memory);
        slot_ = 1 - slot_;
        launch.buffer = &memory_.at(slot_);
        launch.bufferOffset = offset;
        const int sign = direction == reconcl::detail::Direction::forward ? -1 : 1;
        check(VkFFTAppend(&application_, sign, &launch), "run");
    }

    [[nodiscard]] std::size_t memory_bytes() const {
        const VkFFTConfiguration& used = application_.configuration;
        return used.allocateTempBuffer != 0 ? used.tempBufferSize[0] : 0;
    }

private:
    void check(VkFFTResult result, std::string_view action) const {
        if (result != VKFFT_SUCCESS) {
            reconcl::fail(result == VKFFT_ERROR_FAILED_TO_ALLOCATE
                              ? reconcl::ErrorCode::out_of_memory
                              : reconcl::ErrorCode::device_failure,
                          "VkFFT could not {} a transform of length {} (code {}): the driver "
                          "failed, or the device is out of memory",
                          action, length_, static_cast<int>(result));
        }
    }

    std::size_t length_;
    std::uint64_t bytes_;
    std::array<Memory, 2> memory_{};
    std::size_t slot_ = 0;
    VkFFTApplication application_{};
};

} // namespace
