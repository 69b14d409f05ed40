// The parallel-beam back-projection kernel beside the plain one, on the default device. Both skip
// the voxels outside the scanned circle, and GUPS counts all voxels x views.
#include "timing.hpp"

#include "ct/angles.hpp"
#include "ct/parallel_backprojector.hpp"
#include "diagnostics/known_answers.hpp"

#include <fmt/core.h>

using namespace reconcl;

namespace {

constexpr std::string_view plain_source = R"(
KERNEL void plain(GLOBAL const float* filtered, GLOBAL const float2* directions, int views,
                  int slices, int columns, float center, int size, GLOBAL float* volume) {
    if (global_id(0) >= size || global_id(1) >= size) {
        return;
    }
    const float x = (float)global_id(0) - 0.5f * (float)(size - 1);
    const float y = (float)global_id(1) - 0.5f * (float)(size - 1);
    GLOBAL const float* row = filtered + (index_t)global_id(2) * views * columns;
    float sum = 0.0f;
    if (x * x + y * y <= 0.25f * (float)size * (float)size) {
        for (int view = 0; view < views; ++view, row += columns) {
            const float position = center + x * directions[view].x + y * directions[view].y;
            const int left = (int)position;
            sum += row[left] + (position - (float)left) * (row[left + 1] - row[left]);
        }
    }
    volume[((index_t)global_id(2) * size + global_id(1)) * size + global_id(0)] = sum;
})";

void compare(const Context& context, std::size_t views, std::size_t slices, std::size_t size) {
    const auto geometry = ct::with_defaults(
        {.detector = {.columns = size}, .angles = ct::even_angles(0, 180, views)});
    const ct::Coverage coverage(geometry);
    const ct::FilteredLayout layout(geometry, coverage);
    const ct::ParallelBackprojector tuned(context, geometry, coverage, ct::Interpolation::linear,
                                          {{0, size}, {0, size}});

    // The plain kernel gets the layout that suits it best: one whole sinogram after another.
    const auto rows = diagnostics::uniform_reals(layout.size(slices), 1);
    std::vector<float> sinograms(rows.size());
    for (std::size_t line = 0; line < views * slices; ++line) {
        std::copy_n(&rows[line * layout.columns], layout.columns,
                    &sinograms[(line % slices * views + line / slices) * layout.columns]);
    }
    std::vector<Complex> directions;
    for (const double angle : geometry.angles) {
        directions.emplace_back(std::polar(1.0, ct::to_radians(angle)));
    }
    const auto by_view = context.upload(rows);
    const auto by_slice = context.upload(sinograms);
    const auto device_directions = context.upload(directions);
    auto volume = context.allocate<float>(slices * size * size);
    const Kernel plain = context.compile("plain.cl", plain_source).kernel("plain");

    const double plain_seconds = bench::median_seconds(context, 3, [&] {
        plain({{size, size, slices}, {16, 16}}, by_slice, device_directions, to_int(views),
              to_int(slices), to_int(layout.columns),
              static_cast<float>(*geometry.detector.center_column - layout.first_column),
              to_int(size), volume);
    });
    const auto expected = context.download(volume);
    const double seconds =
        bench::median_seconds(context, 5, [&] { tuned.run(by_view, volume, slices); });
    const auto actual = context.download(volume);

    diagnostics::RelativeError difference;
    for (std::size_t i = 0; i < actual.size(); ++i) {
        difference.add(actual[i], expected[i]);
    }
    const double updates = 1e-9 * static_cast<double>(actual.size() * views);
    fmt::print("{:>20} {:10.2f} {:10.1f} {:8.1f} {:11.1e}\n", to_string(Shape{views, slices, size}),
               updates / plain_seconds, updates / seconds, plain_seconds / seconds,
               difference.value());
}

} // namespace

int main() {
    const Context context;
    fmt::print("{}\n{:>20} {:>10} {:>10} {:>8} {:>11}\n", context.device().name,
               "views, slices, width", "plain GUPS", "GUPS", "ratio", "difference");
    compare(context, 256, 32, 512);
    compare(context, 61, 37, 1001);
    compare(context, 768, 1, 768);
}
