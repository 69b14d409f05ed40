// Filtered back-projection of a parallel-beam scan, from the exact line integrals of a head.
#include <reconcl/reconcl.hpp>

#include <cmath>
#include <iostream>

namespace ct = reconcl::ct;

int main() try {
    constexpr std::size_t size = 129;
    const ct::Geometry geometry{.detector = {.columns = size, .pitch = {0.5, 0.5}},
                                .angles = ct::even_angles(0, 180, 200)};
    const ct::Phantom head = ct::head_phantom(30);
    const std::vector<float> sinogram = ct::project_exactly(head, geometry);

    const reconcl::Context context;
    const std::vector<float> slice = ct::reconstruct(context, sinogram, geometry);

    const double found = slice[size / 2 * size + size / 2];
    const double truth = ct::attenuation_at(head, {0, 0, 0});
    std::cout << "the middle voxel is " << found << ", and the head has " << truth << " there\n";
    return std::abs(found - truth) < 0.01 ? 0 : 1;
} catch (const reconcl::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
