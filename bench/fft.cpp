// With no arguments, the lane FFT beside VkFFT on the default device. With a folder, the product's
// half of bench/fft.py: for each N.npy in it, from 0.npy on, it leaves the spectrum in its place
// and prints the seconds that a transform along the last RANK axes takes.
//
//     bench_fft [FOLDER RANK...]
#include "timing.hpp"

#include "core/axes.hpp"

#include <reconcl/fft.hpp>
#include <reconcl/io/array_file.hpp>

#include <fmt/core.h>

using namespace reconcl;

namespace {

double seconds_of(const Context& context, const Fft& fft, const Shape& shape) {
    auto data = context.allocate<Complex>(element_count(shape));
    context.zero(data.view());
    return bench::median_seconds(context, 9, [&] { fft.forward(data); });
}

void compare_with_vkfft() {
    const std::vector<std::pair<Shape, std::vector<std::size_t>>> cases{
        {{2048, 2048}, {0, 1}},       {{8, 320, 320}, {1, 2}}, {{320, 320, 8}, {0, 1}},
        {{160, 160, 160}, {0, 1, 2}}, {{1080, 1920}, {0, 1}},  {{641, 367}, {0, 1}}};
    const Context lanes("", {.tuning = {{"fft", {{"VKFFT", 0}}}}});
    const Context vkfft("", {.tuning = {{"fft", {{"VKFFT", 1}}}}});

    fmt::print("{}\n{:>18} {:>10} {:>10}\n", lanes.device().name, "shape", "lanes ms", "VkFFT ms");
    for (const auto& [shape, axes] : cases) {
        fmt::print("{:>18}", to_string(shape));
        for (const Context& context : {lanes, vkfft}) {
            fmt::print(" {:10.2f}", 1e3 * seconds_of(context, Fft(context, shape, axes), shape));
        }
        fmt::print("\n");
    }
}

void transform_file(const Context& context, const std::filesystem::path& path, std::size_t rank) {
    auto file = io::open_array(path);
    const Shape shape = file->info().shape;
    auto data = context.upload(file->read_complex());
    file.reset();
    const Fft fft(context, shape, list_axes({shape.size() - rank, shape.size()}));
    fft.forward(data);
    io::write_array(path, shape, context.download(data));
    fmt::print("{}\n", seconds_of(context, fft, shape));
}

} // namespace

int main(int count, char** words) {
    if (count == 1) {
        compare_with_vkfft();
        return 0;
    }
    const Context context;
    for (int word = 2; word < count; ++word) {
        transform_file(context, std::filesystem::path(words[1]) / fmt::format("{}.npy", word - 2),
                       std::stoul(words[word]));
    }
}
