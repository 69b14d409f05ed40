// An in-line hologram of an opaque bead is brought into focus, at a distance that is not given.
#include <reconcl/reconcl.hpp>

#include <cmath>
#include <iostream>

namespace holo = reconcl::holo;

int main() try {
    constexpr int size = 256;
    constexpr double depth = 8e-3;
    const reconcl::Shape shape{size, size};
    const holo::Optics optics{.wavelength = 532e-9, .pitch = 3.45e-6};
    const reconcl::Context context;

    // The camera records the intensity of a plane wave that has passed the bead.
    std::vector<reconcl::Complex> wave;
    for (int y = 0; y < size; ++y) {
        for (int x = 0; x < size; ++x) {
            wave.emplace_back(std::hypot(x - 140, y - 120) < 6 ? 0.0F : 1.0F);
        }
    }
    auto hologram = context.allocate<float>(wave.size());
    holo::Propagator to_camera(context, shape, optics, {.boundary = holo::Boundary::uniform});
    to_camera.load(context.upload(wave));
    to_camera.plane(depth, holo::Output::intensity, hologram);

    holo::Reconstructor plan(context, shape, optics, {.output = holo::Output::amplitude});
    plan.load(hologram);
    const holo::Focus focus =
        holo::Autofocus(context, shape).find(plan.propagator(), {-20e-3, -2e-3});
    auto amplitude = context.allocate<float>(wave.size());
    plan.plane(focus.distance, amplitude);

    const float in_bead = context.download(amplitude)[120 * size + 140];
    std::cout << "the bead is " << -focus.distance * 1e3 << " mm upstream, and passes " << in_bead
              << " of the amplitude\n";
    return std::abs(focus.distance + depth) < 0.2e-3 && in_bead < 0.3 ? 0 : 1;
} catch (const reconcl::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
