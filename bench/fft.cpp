// The lane FFT beside VkFFT on the default device.
#include "timing.hpp"

#include <reconcl/fft.hpp>

#include <fmt/core.h>

using namespace reconcl;

int main() {
    const std::vector<std::pair<Shape, std::vector<std::size_t>>> cases{
        {{2048, 2048}, {0, 1}},       {{8, 320, 320}, {1, 2}}, {{320, 320, 8}, {0, 1}},
        {{160, 160, 160}, {0, 1, 2}}, {{1080, 1920}, {0, 1}},  {{641, 367}, {0, 1}}};
    const Context lanes("", {.tuning = {{"fft", {{"VKFFT", 0}}}}});
    const Context vkfft("", {.tuning = {{"fft", {{"VKFFT", 1}}}}});

    fmt::print("{}\n{:>18} {:>10} {:>10}\n", lanes.device().name, "shape", "lanes ms", "VkFFT ms");
    for (const auto& [shape, axes] : cases) {
        fmt::print("{:>18}", to_string(shape));
        for (const Context& context : {lanes, vkfft}) {
            const Fft fft(context, shape, axes);
            auto data = context.allocate<Complex>(element_count(shape));
            context.zero(data.view());
            fmt::print(" {:10.2f}",
                       1e3 * bench::median_seconds(context, 9, [&] { fft.forward(data); }));
        }
        fmt::print("\n");
    }
}
