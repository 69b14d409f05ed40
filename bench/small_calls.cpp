// The C++ side of bench/python_calls.py: the seconds of one small call, from host array to host
// array, and of one on the device with the wait for it.
#include "timing.hpp"

#include <reconcl/operators/wavelet.hpp>

#include <fmt/core.h>

using namespace reconcl;

int main() {
    constexpr int calls = 200;
    const Context context;
    Wavelet<float> wavelet(context, {32, 32}, {.levels = 1});
    const std::vector<float> image(32 * 32, 1);
    std::vector<float> result(image.size());
    const auto on_device = context.upload(image);
    auto result_on_device = context.allocate<float>(image.size());

    const auto seconds = [&](auto call) {
        const auto repeat = [&] {
            for (int i = 0; i < calls; ++i) {
                call();
            }
        };
        return bench::median_seconds(context, 15, repeat) / calls;
    };
    const double host = seconds([&] {
        auto input = context.borrow(std::span(image));
        auto output = context.borrow(std::span(result));
        wavelet.forward(input.device(), output.device());
        context.download(output.device(), output.host());
    });
    const double device = seconds([&] {
        wavelet.forward(on_device, result_on_device);
        context.finish();
    });
    fmt::print("{} {}\n", host, device);
}
