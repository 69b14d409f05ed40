// The product's half of bench/holo.py. It prints a name and a figure on each line.
//
//     bench_holo refocus FOLDER     propagates FOLDER/field.npy by 20 mm, into FOLDER/plane.npy
//     bench_holo live WIDTH HEIGHT  reconstructs 8-bit off-axis frames
#include "timing.hpp"

#include <reconcl/fft.hpp>
#include <reconcl/holo/live.hpp>
#include <reconcl/io/array_file.hpp>

#include <fmt/core.h>

using namespace reconcl;
using namespace reconcl::holo;

namespace {

constexpr Optics optics{.wavelength = 532e-9, .pitch = 3.45e-6};
constexpr double distance = 20e-3;

void refocus(const std::filesystem::path& folder) {
    const Context context;
    const auto file = io::open_array(folder / "field.npy");
    const Shape& shape = file->info().shape;
    const auto field = context.upload(file->read_complex());
    auto plane = context.allocate<Complex>(field.size());
    const auto time = [&](std::string_view name, auto work) {
        fmt::print("{} {}\n", name, bench::median_seconds(context, 15, work));
    };
    // Each plane has a distance of its own, as in a stack.
    const auto planes_from = [&](Propagator& propagator, double first) {
        return [&, z = first]() mutable { propagator.plane(z += 1e-6, plane); };
    };

    Propagator periodic(context, shape, optics, {.boundary = Boundary::periodic});
    periodic.propagate(field, std::array{distance}, plane);
    io::write_array(folder / "plane.npy", shape, context.download(plane));
    fmt::print("peak_bytes {}\n", context.statistics().peak_bytes);
    time("own_fft", [&] { periodic.load(field); });
    time("periodic", planes_from(periodic, distance));

    const Fft fft(context, shape);
    context.zero(plane.view());
    time("library_fft", [&] { fft.inverse(plane); });

    Propagator padded(context, shape, optics);
    padded.load(field);
    time("padded", planes_from(padded, distance));
    time("far", planes_from(padded, 3 * critical_distance(shape, optics)));
}

/// From the host's memory back to it. The fringes have a contrast of 100 counts, so the amplitude
/// must be 50.
void live(const Shape& shape, std::string_view name, ReconstructorOptions options) {
    constexpr int frames = 40;
    std::vector<std::uint8_t> frame;
    for (std::size_t y = 0; y < shape[0]; ++y) {
        for (std::size_t x = 0; x < shape[1]; ++x) {
            const double phase = 1.6 * static_cast<double>(x) + 1.45 * static_cast<double>(y);
            frame.push_back(static_cast<std::uint8_t>(std::lround(128 + 100 * std::cos(phase))));
        }
    }
    const std::vector<Context> contexts{Context(), Context()};
    options.recording = Recording::off_axis;
    options.carrier = find_carrier(
        contexts[0], shape, contexts[0].upload(std::vector<float>(frame.begin(), frame.end())));
    LiveReconstructor camera(contexts, shape, optics, options);

    float middle = 0;
    const double seconds = bench::median_seconds(contexts[0], 1, [&] {
        for (int pushed = 0; pushed < frames || camera.pending() > 0;) {
            if (pushed < frames && !camera.is_full()) {
                camera.push(frame, distance / 4);
                ++pushed;
            } else {
                middle = camera.pop()[shape[0] / 2 * shape[1] + shape[1] / 2];
            }
        }
    });
    fmt::print("{0} {1}\n{0}_middle {2}\n", name, frames / seconds, middle);
}

} // namespace

int main(int count, char** words) {
    const std::vector<std::string> arguments(words + 1, words + count);
    if (arguments.size() == 2 && arguments[0] == "refocus") {
        refocus(arguments[1]);
    } else if (arguments.size() == 3 && arguments[0] == "live") {
        const Shape shape{std::stoul(arguments[2]), std::stoul(arguments[1])};
        live(shape, "amplitude", {.output = Output::amplitude});
        live(shape, "periodic",
             {.propagation = {.boundary = Boundary::periodic}, .output = Output::amplitude});
        live(shape, "phase", {.output = Output::phase, .unwrap_iterations = 0});
    } else {
        fmt::print(stderr, "usage: bench_holo refocus FOLDER | live WIDTH HEIGHT\n");
        return 2;
    }
}
