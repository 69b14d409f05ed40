// GPUs plan their FFTs with VkFFT, which allocates and launches on its own.
#include "faults/sweep.hpp"

#include "capi/handles.hpp"

#include <reconcl/fft.hpp>

namespace reconcl::test {
namespace {

using VkfftFaults = Faults;

TEST_P(VkfftFaults, WhilePlanningAndRunning) {
    const Context device("", {.profile = Profile::cpu, .tuning = {{"fft", {{"VKFFT", 1}}}}});
    const auto signal = random_complexes(8, 1);
    sweep(2 * signal.size(), [&](std::vector<float>& spectrum) {
        return capi::guarded([&] {
            auto data = device.upload(signal);
            Fft(device, {signal.size()}).forward(data);
            device.download(data.view().as<float>(), std::span(spectrum));
        });
    });
}

INSTANTIATE_TEST_SUITE_P(Devices, VkfftFaults, ::testing::Values(true));

} // namespace
} // namespace reconcl::test
