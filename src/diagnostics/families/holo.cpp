#include "diagnostics/families.hpp"
#include "diagnostics/gaussian_beam.hpp"
#include "diagnostics/known_answers.hpp"

#include <reconcl/holo/focus.hpp>
#include <reconcl/holo/reconstructor.hpp>

namespace reconcl::diagnostics {
namespace {

using namespace holo;

constexpr Optics optics{.wavelength = 633e-9, .pitch = 20e-6};

/// A hologram to an image, and the image's error against a known one.
class HologramWorkload : public Workload {
public:
    void run() final {
        reconstructor_->load(hologram_);
        reconstructor_->plane(distance_, image_);
    }

    double error() final {
        run();
        const auto image = context_.download(image_);
        RelativeError error;
        for (std::size_t i = 0; i < image.size(); ++i) {
            error.add(image[i], expected_[i]);
        }
        return error.value();
    }

    [[nodiscard]] double tolerance() const final { return 0.02; }

    [[nodiscard]] Cost cost() const final {
        const auto pixels = static_cast<double>(image_.size());
        return {.units = pixels,
                .unit = "pixels",
                .bytes = (sizeof(std::uint16_t) + sizeof(float)) * pixels,
                .flops = 10 * pixels * std::log2(pixels)};
    }

protected:
    HologramWorkload(const Context& context, const Shape& shape)
        : context_(context), image_(context.allocate<float>(element_count(shape))) {}

    Context context_;
    Array<std::uint16_t> hologram_;
    std::optional<Reconstructor> reconstructor_;
    double distance_ = 0;
    Array<float> image_;
    std::vector<float> expected_;
};

constexpr float counts = 10'000;
constexpr Carrier carrier{-0.31, -0.27};

double fringe_phase(std::size_t pixel, const Shape& shape) {
    const std::size_t row = pixel / shape[1];
    return 2 * std::numbers::pi *
           (carrier.x * static_cast<double>(pixel % shape[1]) +
            carrier.y * static_cast<double>(row));
}

class CarrierSearch final : public Workload {
public:
    CarrierSearch(const Context& context, const Shape& shape) : context_(context), shape_(shape) {
        std::vector<float> fringes(element_count(shape));
        for (std::size_t i = 0; i < fringes.size(); ++i) {
            fringes[i] = static_cast<float>(2 + std::cos(fringe_phase(i, shape)));
        }
        hologram_ = context.upload(fringes);
    }

    void run() override { found_ = find_carrier(context_, shape_, hologram_); }

    double error() override {
        run();
        RelativeError error;
        error.add({found_.x, found_.y}, {carrier.x, carrier.y});
        return error.value();
    }

    [[nodiscard]] double tolerance() const override { return 1e-3; }

    [[nodiscard]] Cost cost() const override {
        return {.units = static_cast<double>(hologram_.size()),
                .unit = "pixels",
                .bytes = static_cast<double>(hologram_.bytes().size)};
    }

private:
    Context context_;
    Shape shape_;
    Array<float> hologram_;
    Carrier found_;
};

/// The unwrapped phase of a bump in focus, against a background.
class OffAxisPhase final : public HologramWorkload {
public:
    OffAxisPhase(const Context& context, const Shape& shape) : HologramWorkload(context, shape) {
        const double waist = static_cast<double>(shape[0]) / 4;
        std::vector<std::uint16_t> hologram;
        std::vector<float> background;
        for (const Complex bump : GaussianBeam{1, waist}.at(0, shape, 1)) {
            const double fringe = fringe_phase(hologram.size(), shape);
            expected_.push_back(4 * bump.real());
            hologram.push_back(
                static_cast<std::uint16_t>(counts * (2 + std::cos(fringe + expected_.back()))));
            background.push_back(static_cast<float>(counts * (2 + std::cos(fringe))));
        }
        hologram_ = context.upload(hologram);
        const Array<float> empty = context.upload(background);
        reconstructor_.emplace(context, shape, optics,
                               ReconstructorOptions{.recording = Recording::off_axis,
                                                    .output = Output::phase,
                                                    .unwrap_iterations = 1,
                                                    .carrier = carrier},
                               empty);
    }
};

/// The amplitude of a dark spot, at the distance that autofocus finds and without its twin.
class InLineSpot final : public HologramWorkload {
public:
    InLineSpot(const Context& context, const Shape& shape) : HologramWorkload(context, shape) {
        const GaussianBeam spot{optics.wavelength, 1.5 * optics.pitch.x};
        // A whole number of wavelengths, so that the reference wave arrives as 1.
        const double depth =
            optics.wavelength * std::round(critical_distance(shape, optics) / optics.wavelength);
        std::vector<std::uint16_t> hologram;
        for (const Complex shadow : spot.at(depth, shape, optics.pitch)) {
            hologram.push_back(
                static_cast<std::uint16_t>(counts * std::norm(1.0F - 0.8F * shadow)));
        }
        for (const Complex shadow : spot.at(0, shape, optics.pitch)) {
            expected_.push_back(1 - 0.8F * shadow.real());
        }
        hologram_ = context.upload(hologram);
        reconstructor_.emplace(
            context, shape, optics,
            ReconstructorOptions{.output = Output::amplitude, .twin_iterations = 4});
        reconstructor_->load(hologram_);
        distance_ = Autofocus(context, shape, {.steps = 3})
                        .find(reconstructor_->propagator(), {-1.3 * depth, -0.8 * depth})
                        .distance;
    }
};

std::vector<Case> cases(Scale scale) {
    if (scale == Scale::tiny) {
        return {make_case<CarrierSearch>("carrier 27 x 30", Shape{27, 30}),
                make_case<OffAxisPhase>("off-axis phase 27 x 30", Shape{27, 30}),
                make_case<InLineSpot>("in line, focused 27 x 30", Shape{27, 30})};
    }
    const Shape shape(2, scale == Scale::cpu ? 1024 : 2048);
    return {make_case<OffAxisPhase>("off-axis phase " + to_string(shape), shape)};
}

} // namespace

Family holo_family() {
    return {.name = "holo",
            .cases = cases,
            .hot_kernels = {"combine_frames", "sum_bands", "divide_by_background", "sum_sharpness",
                            "step_links", "solve_poisson"}};
}

} // namespace reconcl::diagnostics
