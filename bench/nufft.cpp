// ReconCL's side of bench/nufft.py, on the arrays that the script puts in a folder.
#include "timing.hpp"

#include <reconcl/io.hpp>
#include <reconcl/operators/nufft.hpp>

#include <fmt/core.h>

using namespace reconcl;

int main(int count, char** words) {
    if (count != 4) {
        fmt::print(stderr, "usage: bench_nufft FOLDER TOLERANCE RUNS (bench/nufft.py runs it)\n");
        return 2;
    }
    const std::filesystem::path folder = words[1];
    const int runs = std::stoi(words[3]);
    const Context context;
    const auto image_file = io::open_array(folder / "images.npy");
    const Shape& stack = image_file->info().shape;
    const Shape shape(stack.begin() + 1, stack.end());
    const NufftOptions options{.batch = stack[0], .tolerance = std::stod(words[2])};
    const auto points = io::open_array(folder / "points.npy")->read_real();

    std::optional<Nufft> nufft;
    const double plan =
        bench::median_seconds(context, 3, [&] { nufft.emplace(context, points, shape, options); });
    auto images = context.upload(image_file->read_complex());
    auto samples = context.allocate<Complex>(element_count(nufft->range()));
    const double forward =
        bench::median_seconds(context, runs, [&] { nufft->forward(images, samples); });
    io::write_array(folder / "forward.npy", nufft->range(), context.download(samples));

    context.upload(io::open_array(folder / "samples.npy")->read_complex(), samples.view());
    const double adjoint =
        bench::median_seconds(context, runs, [&] { nufft->adjoint(samples, images); });
    io::write_array(folder / "adjoint.npy", stack, context.download(images));

    fmt::print(R"({{"plan": {}, "forward": {}, "adjoint": {}, "bytes": {}}})", plan, forward,
               adjoint, context.statistics().peak_bytes);
}
