// The product's half of bench/wavelet.py. It transforms FOLDER/signal.npy on the default device,
// leaves coefficients.npy and returned.npy beside it, and prints a name and a figure on each line.
//
//     bench_wavelet FOLDER WAVELET MODE
#include "timing.hpp"

#include <reconcl/io/array_file.hpp>
#include <reconcl/operators/wavelet.hpp>
#include <reconcl/solvers/wavelet_threshold.hpp>

#include <fmt/core.h>

using namespace reconcl;

namespace {

template <class T>
void measure(const std::filesystem::path& folder, const Shape& shape, const std::vector<T>& samples,
             const WaveletOptions& options) {
    const Context context;
    const auto signal = context.upload(samples);
    auto returned = context.allocate<T>(signal.size());
    auto coefficients =
        context.allocate<T>(element_count(wavelet_coefficient_shape(shape, options)));
    std::optional<Wavelet<T>> wavelet;
    double first_run = 0;
    {
        const ScopedTimer timer(first_run);
        wavelet.emplace(context, shape, options);
        wavelet->forward(signal, coefficients);
        wavelet->inverse(coefficients, returned);
        context.finish();
    }
    fmt::print("first_run {}\npeak_bytes {}\n", first_run, context.statistics().peak_bytes);
    io::write_array(folder / "coefficients.npy", wavelet->range(), context.download(coefficients));
    io::write_array(folder / "returned.npy", shape, context.download(returned));

    const auto time = [&](std::string_view name, auto work) {
        fmt::print("{} {}\n", name, bench::median_seconds(context, 9, work));
    };
    time("copy", [&] { context.copy(signal, returned.view()); });
    time("forward", [&] { wavelet->forward(signal, coefficients); });
    time("inverse", [&] { wavelet->inverse(coefficients, returned); });
    time("adjoint", [&] { wavelet->adjoint(coefficients, returned); });
    WaveletThreshold<T> threshold(context, shape, 0.01F, {.wavelet = options.wavelet});
    time("threshold", [&] { threshold.apply(returned, 1); });
}

} // namespace

int main(int count, char** words) {
    if (count != 4) {
        fmt::print(stderr, "usage: bench_wavelet FOLDER WAVELET MODE (or run bench/wavelet.py)\n");
        return 2;
    }
    const std::filesystem::path folder = words[1];
    const WaveletOptions options{.wavelet = words[2], .mode = wavelet_mode_named(words[3])};
    const auto file = io::open_array(folder / "signal.npy");
    if (file->info().kind == io::SampleKind::complex) {
        measure(folder, file->info().shape, file->read_complex(), options);
    } else {
        measure(folder, file->info().shape, file->read_real(), options);
    }
}
