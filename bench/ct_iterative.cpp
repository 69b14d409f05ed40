// The product's half of bench/ct_iterative.py. It projects FOLDER/volume.npy in FOLDER/scan.json on
// the default device, leaves its results beside them, and prints a name and a figure on each line.
//
//     bench_ct_iterative FOLDER SIRT_ITERATIONS
#include "timing.hpp"

#include <reconcl/ct/iterative.hpp>
#include <reconcl/ct/projector.hpp>
#include <reconcl/io.hpp>

#include <fmt/core.h>

using namespace reconcl;

int main(int count, char** words) {
    if (count != 3) {
        fmt::print(stderr, "usage: bench_ct_iterative FOLDER SIRT_ITERATIONS (or run "
                           "bench/ct_iterative.py)\n");
        return 2;
    }
    const std::filesystem::path folder = words[1];
    const std::size_t iterations = std::stoul(words[2]);
    const ct::Geometry geometry = ct::parse_geometry(io::read_text(folder / "scan.json"));
    const Context context;
    auto volume = context.upload(io::open_array(folder / "volume.npy")->read_real());
    ct::Projector projector(context, geometry);
    auto projections = context.allocate<float>(element_count(projector.range()));

    const auto time = [&](std::string_view name, int runs, auto work) {
        fmt::print("{} {}\n", name, bench::median_seconds(context, runs, work));
    };
    time("forward", 3, [&] { projector.forward(volume, projections); });
    io::write_array(folder / "forward.npy", projector.range(), context.download(projections));
    time("transpose", 3, [&] { projector.adjoint(projections, volume); });
    io::write_array(folder / "transpose.npy", projector.domain(), context.download(volume));
    if (iterations > 0) {
        ct::IterativeReconstructor sirt(context, geometry, ct::Method::sirt, {iterations});
        time("sirt", 1, [&] { sirt.run(projections, volume); });
        io::write_array(folder / "sirt.npy", projector.domain(), context.download(volume));
    }
    fmt::print("peak_bytes {}\n", context.statistics().peak_bytes);
}
