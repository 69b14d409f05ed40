// A cone-beam scanner that reconstructs while it turns. Its frames come from a simulated head, in
// two interleaved passes, so that the first preview already shows the whole object.
#include <reconcl/reconcl.hpp>

#include <cmath>
#include <iostream>

namespace ct = reconcl::ct;

int main() {
    const ct::Geometry geometry{.beam = ct::Beam::cone,
                                .detector = {.columns = 96, .rows = 64, .pitch = {1, 1}},
                                .angles = ct::even_angles(0, 360, 180),
                                .source_to_axis = 300,
                                .source_to_detector = 600};
    const ct::Phantom head = ct::head_phantom(22);
    const std::vector<float> scan = ct::project_exactly(head, geometry);
    const std::size_t pixels = geometry.detector.rows * geometry.detector.columns;

    // Everything is compiled and allocated here, before the scanner starts.
    const reconcl::Context context;
    ct::StreamingReconstructor stream(context, geometry);
    const auto [depth, height, width] = stream.shape();
    const std::size_t middle = height / 2 * width + width / 2;

    for (std::size_t pass = 0; pass < 2; ++pass) {
        for (std::size_t view = pass; view < geometry.angles.size(); view += 2) {
            stream.push(view, std::span(scan).subspan(view * pixels, pixels));
        }
        std::cout << stream.missing_views() << " views to come, and the middle voxel is "
                  << stream.preview(depth / 2)[middle] << '\n';
    }

    const std::vector<float> volume = context.download(stream.volume());
    const double truth = ct::attenuation_at(head, {0, 0, 0});
    std::cout << "the head has " << truth << " there\n";
    return std::abs(volume[depth / 2 * height * width + middle] - truth) < 0.01 ? 0 : 1;
}
