// Writes a scan in each format and reads it back in slabs of rows, beside a copy in memory. Files
// that are named on the command line are read instead.
#include <reconcl/io.hpp>
#include <reconcl/stage_times.hpp>

#include <fmt/core.h>

#include <numeric>
#include <random>

using namespace reconcl;

namespace {

constexpr std::size_t slab_rows = 34;

/// Prints the time, and returns a sum of samples for comparison.
double read_in_slabs(const std::string& name, StackReader& stack) {
    const StackShape shape = stack.stack_shape();
    std::vector<float> slab(shape.frames * slab_rows * shape.columns);
    double seconds = 0;
    double sum = 0;
    for (std::size_t first = 0; first < shape.rows; first += slab_rows) {
        const Range rows{first, std::min(first + slab_rows, shape.rows)};
        const auto block = std::span(slab).first(shape.frames * rows.size() * shape.columns);
        const ScopedTimer timer(seconds);
        stack.read({0, shape.frames}, rows, block);
        sum += block[block.size() / 3];
    }
    fmt::print("{:>16}: read  {:6.1f} ms\n", name, 1e3 * seconds);
    return sum;
}

bool round_trips(const std::filesystem::path& folder) {
    const Shape shape{360, 204, 1024};
    std::vector<float> scan(element_count(shape));
    std::iota(scan.begin(), scan.end(), 0);
    MemoryReader memory(scan, as_stack(shape));
    const double expected = read_in_slabs("memory", memory);
    bool right = true;
    for (const std::string name : {"scan.npy", "scan.tif", "scan.h5", "frames"}) {
        double seconds = 0;
        {
            const ScopedTimer timer(seconds);
            io::write_array(folder / name, shape, scan);
        }
        fmt::print("{:>16}: write {:6.1f} ms\n", name, 1e3 * seconds);
        right = read_in_slabs(name, *io::open_array(folder / name)) == expected && right;
        remove_all(folder / name);
    }
    return right;
}

} // namespace

int main(int argc, char** argv) {
    if (argc > 1) {
        for (const std::filesystem::path file : std::span(argv + 1, argv + argc)) {
            read_in_slabs(file.filename().string(), *io::open_scan(file).projections);
        }
        return 0;
    }
    const auto folder = std::filesystem::temp_directory_path() /
                        fmt::format("reconcl-bench-{}", std::random_device()());
    create_directory(folder);
    const bool right = round_trips(folder);
    remove(folder);
    fmt::print("the samples {}\n", right ? "agree" : "DIFFER");
    return right ? 0 : 1;
}
