#include "holo/scenes.hpp"

#include <reconcl/holo/live.hpp>
#include <reconcl/holo/reconstruct.hpp>

namespace reconcl::test {
namespace {

using namespace holo;
using Image = std::vector<float>;

const Shape shape{26, 37};
constexpr std::size_t pixels = std::size_t{26} * 37;
constexpr Optics red{633e-9, 4e-6};
constexpr Optics blue{450e-9, 4e-6};

template <class Sample>
Image one_by_one(const std::vector<Sample>& hologram, const Optics& optics, double distance,
                 const ReconstructorOptions& options) {
    const Context& on = any_size_context();
    Reconstructor plan(on, shape, optics, options);
    plan.load(on.upload(hologram));
    auto image = on.allocate<float>(pixels * floats_per_pixel(options.output));
    plan.plane(distance, image);
    return on.download(image);
}

/// Keeps only a count of what it is given.
struct CountingWriter final : StackWriter {
    void write(Range frames, std::span<const float> /*block*/) override {
        EXPECT_EQ(frames.first, written);
        written = frames.stop;
    }
    std::size_t written = 0;
};

ReconstructReport run(const Image& frames, const ReconstructOptions& options,
                      const Context& on = any_size_context()) {
    MemoryReader reader(frames, {frames.size() / pixels, shape[0], shape[1]});
    CountingWriter writer;
    ReconstructReport report = reconstruct(on, {&reader}, writer, options);
    EXPECT_EQ(writer.written * pixels, element_count(output_shape({&reader}, options)));
    return report;
}

TEST(Reconstruct, LaysOutHologramsDistancesAndChannels) {
    const ReconstructOptions options{.channels = {red, blue},
                                     .reconstructor = {.recording = Recording::phase_shifted,
                                                       .output = Output::amplitude,
                                                       .phase_steps = even_phase_steps(3)},
                                     .distances = {1e-4, -2e-2}};
    const Image frames = random_reals(18 * pixels, 1);
    MemoryReader reader(frames, {18, shape[0], shape[1]});
    ASSERT_EQ(output_shape({&reader}, options), (Shape{3, 2, 2, 26, 37}));
    Image images(12 * pixels);
    MemoryWriter writer(images);
    reconstruct(any_size_context(), {&reader}, writer, options);

    for (std::size_t plane = 0; plane < 12; ++plane) {
        Image hologram;
        for (std::size_t step = 0; step < 3; ++step) {
            const auto frame = frames.begin() + ((plane / 4 * 3 + step) * 2 + plane % 2) * pixels;
            hologram.insert(hologram.end(), frame, frame + pixels);
        }
        EXPECT_EQ(Image(images.begin() + plane * pixels, images.begin() + (plane + 1) * pixels),
                  one_by_one(hologram, options.channels[plane % 2],
                             options.distances[plane / 2 % 2], options.reconstructor))
            << plane;
    }
}

TEST(Reconstruct, StreamsFiveHundredPlanesInTheMemoryOfTwo) {
    const auto peak_for = [](std::size_t planes) {
        const Context on("", any_size_options());
        run(random_reals(pixels, 2), {.channels = {red}, .distances = std::vector(planes, 1e-4)},
            on);
        return on.statistics().peak_bytes;
    };
    EXPECT_EQ(peak_for(500), peak_for(2));
}

TEST(Reconstruct, ChoosesTheFresnelMethodByDistance) {
    const double critical = critical_distance(shape, red);
    const auto method_for = [](std::vector<double> distances, Boundary boundary) {
        return run(random_reals(pixels, 3),
                   {.channels = {red},
                    .reconstructor = {.propagation = {Method::fresnel, boundary}},
                    .distances = std::move(distances)})
            .method;
    };
    EXPECT_EQ(method_for({-2 * critical, 3 * critical}, Boundary::zero),
              Method::fresnel_single_fft);
    EXPECT_EQ(method_for({critical / 2, 3 * critical}, Boundary::zero), Method::fresnel_transfer);
    EXPECT_EQ(method_for({3 * critical}, Boundary::periodic), Method::fresnel_transfer);
}

TEST(Reconstruct, StopsForBadInputASmallBudgetOrTheCaller) {
    Image frames = random_reals(3 * pixels, 4);
    EXPECT_TRUE(fails_with(ErrorCode::invalid_input, "whole holograms",
                           [&] { run(frames, {.channels = {red, blue}, .distances = {0}}); }));
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "budget", [&] {
        run(frames, {.channels = {red}, .distances = {0}, .memory_bytes = 30'000});
    }));
    EXPECT_TRUE(fails_with(ErrorCode::cancelled, "", [&] {
        run(frames, {.channels = {red},
                     .distances = {0},
                     .progress = [](std::string_view, double done) { return done < 0.3; }});
    }));
    frames.back() = NAN;
    EXPECT_TRUE(fails_with(ErrorCode::invalid_input, "frame 2 of the input holds a NaN",
                           [&] { run(frames, {.channels = {red}, .distances = {0}}); }));
}

TEST(LiveReconstructor, GivesEachFrameBackInOrder) {
    const ReconstructorOptions options{.recording = Recording::off_axis,
                                       .output = Output::amplitude,
                                       .carrier = Carrier{0.25, 0.2}};
    LiveReconstructor live({Context("", any_size_options()), Context("", any_size_options())},
                           shape, red, options);
    std::vector<Image> expected, images;
    const auto pop = [&] {
        const auto image = live.pop();
        images.emplace_back(image.begin(), image.end());
    };
    const auto push = [&](const auto& frame, double distance) {
        expected.push_back(one_by_one(frame, red, distance, options));
        if (live.is_full()) {
            pop();
        }
        live.push(frame, distance);
    };
    for (int frame = 0; frame < 3; ++frame) {
        const auto fringes = [&](double x, double y) { return 1 + std::cos(1.5 * x + y + frame); };
        push(image_of<std::uint8_t>(shape, [&](double x, double y) { return 99 * fringes(x, y); }),
             frame * 1e-4);
        push(
            image_of<std::uint16_t>(shape, [&](double x, double y) { return 3e4 * fringes(y, x); }),
            -frame * 1e-4);
    }
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "pop one first",
                           [&] { live.push(std::vector<std::uint8_t>(pixels), 0); }));
    while (live.pending() > 0) {
        pop();
    }
    EXPECT_EQ(images, expected);

    live.push(std::vector<std::uint8_t>(pixels), NAN);
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "distance", pop));
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "no frame", pop));
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "share one queue", [&] {
        const LiveReconstructor twice({any_size_context(), any_size_context()}, shape, red);
    }));
}

} // namespace
} // namespace reconcl::test
