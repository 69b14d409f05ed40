#include "capi/plan.hpp"

#include <reconcl/mri/reconstruct.hpp>

using namespace reconcl;
using namespace reconcl::capi;

namespace {

constexpr std::array methods{mri::Method::gridding, mri::Method::sense, mri::Method::wavelet,
                             mri::Method::tv};

/// The caller's sizes, and the arrays that follow from them.
class Sizes : public reconcl_mri_sizes {
public:
    explicit Sizes(const reconcl_mri_sizes* given)
        : reconcl_mri_sizes(read_struct("the sizes", given)) {
        require(x > 0 && y > 0, "the sizes must give the image's x and y");
        require(!is_cartesian() || readouts == 0, "the sizes give readouts, but not their samples");
        for (uint64_t* size : {&z, &readouts, &coils, &sets, &frames, &slices}) {
            *size = std::max<uint64_t>(*size, 1);
        }
    }

    [[nodiscard]] bool is_cartesian() const { return samples == 0; }
    [[nodiscard]] Shape image() const { return z == 1 ? Shape{y, x} : Shape{z, y, x}; }

    [[nodiscard]] Shape kspace() const {
        return is_cartesian() ? Shape{slices, frames, coils, z, y, x}
                              : Shape{slices, frames, coils, readouts, samples};
    }
    [[nodiscard]] Shape images() const { return {slices, frames, sets, z, y, x}; }
    [[nodiscard]] std::size_t maps_per_slice() const {
        return element_count({sets, coils, z, y, x});
    }

    /// The shape, in BART's dimensions, of an array that starts with `fastest`.
    [[nodiscard]] static Shape in_bart(const Shape& fastest, std::size_t frame_count,
                                       std::size_t slice_count) {
        mri::BartDimensions dimensions = mri::bart_dimensions(fastest);
        dimensions[mri::time_dimension] = frame_count;
        dimensions[mri::slice_dimension] = slice_count;
        return mri::shape_of(dimensions);
    }
};

/// Whether an array holds one part or all `parts`: gives 1 or `parts`.
std::size_t one_or_all(std::string_view what, uint64_t length, std::size_t each,
                       std::size_t parts) {
    const std::size_t all = element_count({parts, each});
    require(length == each || length == all, "the length of {} must be {}{}, not {}", what, each,
            parts > 1 ? fmt::format(" or {}", all) : "", length);
    return length / each;
}

std::vector<Complex> copy_of(std::span<const float> pairs) {
    const auto numbers = as_complex(pairs);
    return {numbers.begin(), numbers.end()};
}

mri::Trajectory trajectory_at(const Sizes& sizes, const float* positions, uint64_t length) {
    const Shape frame{sizes.readouts, sizes.samples, 3};
    const std::size_t frames =
        one_or_all("the trajectory", length, element_count(frame), sizes.frames);
    const auto values = span_of("the trajectory", positions, length);
    return mri::make_trajectory(Sizes::in_bart(frame, frames, 1),
                                std::vector<Complex>(values.begin(), values.end()));
}

mri::Acquisition acquisition_at(const Sizes& sizes, const float* kspace, uint64_t kspace_length,
                                const float* trajectory, uint64_t trajectory_length) {
    const auto values =
        span_of("the k-space", kspace, kspace_length, 2 * element_count(sizes.kspace()));
    mri::Acquisition acquisition;
    Shape frame{sizes.coils, sizes.z, sizes.y, sizes.x};
    if (sizes.is_cartesian()) {
        require(trajectory_length == 0, "with a trajectory, the sizes must give its samples");
    } else {
        acquisition.trajectory = trajectory_at(sizes, trajectory, trajectory_length);
        acquisition.encoded = sizes.image();
        frame = {sizes.coils, sizes.readouts, sizes.samples, 1};
    }
    acquisition.kspace = {Sizes::in_bart(frame, sizes.frames, sizes.slices), copy_of(values)};
    return acquisition;
}

mri::Sampling sampling_at(const Sizes& sizes, const float* values, uint64_t length) {
    mri::Sampling sampling{.image = sizes.image()};
    if (sizes.is_cartesian()) {
        one_or_all("the mask", length, element_count(sampling.image), sizes.frames);
        const auto mask = span_of("the mask", values, length);
        sampling = mri::cartesian_sampling(std::vector<Complex>(mask.begin(), mask.end()), 1,
                                           sampling.image);
    } else {
        const mri::Trajectory trajectory = trajectory_at(sizes, values, length);
        sampling.frames = trajectory.frames;
        sampling.points = mri::nufft_points(trajectory, sampling.image);
    }
    return sampling.frames == sizes.frames
               ? sampling
               : sampling.select(std::vector<std::size_t>(sizes.frames, 0));
}

mri::ReconstructOptions translated(const reconcl_mri_options& options, const Sizes& sizes) {
    mri::ReconstructOptions result;
    result.sets = sizes.sets;
    result.calibration_size =
        unless_zero(options.calibration_size).value_or(result.calibration_size);
    result.crop = if_flagged("crop", options.has_crop, options.crop);
    result.coils = unless_zero(options.virtual_coils);
    result.method = {
        .method = choose_or_default("MRI method", options.method, methods),
        .iterations = unless_zero(options.iterations),
        .lambda = if_flagged("lambda", options.has_lambda, options.lambda),
        .time_weight = if_flagged("time_weight", options.has_time_weight, options.time_weight)
                           .value_or(result.method.time_weight),
        .density_power =
            if_flagged("density_power", options.has_density_power, options.density_power),
        .memory_bytes = options.memory_bytes};
    return result;
}

void deliver(const mri::HostArray& result, std::span<float> destination) {
    require_size("the result", 2 * result.values.size(), destination.size());
    std::ranges::copy(result.values, as_complex(destination).begin());
}

} // namespace

reconcl_status reconcl_mri_reconstruct(reconcl_context context, const reconcl_mri_sizes* sizes,
                                       const reconcl_mri_options* options, const float* kspace,
                                       uint64_t kspace_length, const float* trajectory,
                                       uint64_t trajectory_length, const float* maps,
                                       uint64_t maps_length, const float* noise,
                                       uint64_t noise_length, float* images, uint64_t images_length,
                                       reconcl_mri_report* report) {
    return with_session(context, [&](Session& session) {
        const Sizes given(sizes);
        mri::ReconstructOptions settings = translated(read_struct("the options", options), given);
        settings.progress = session.progress();
        checked_struct_size("the report", report);
        const auto result =
            span_of("the images", images, images_length, 2 * element_count(given.images()));
        auto scan = acquisition_at(given, kspace, kspace_length, trajectory, trajectory_length);
        require_apart(std::as_bytes(std::span(kspace, kspace_length)), std::as_bytes(result));
        parts_in("the noise", noise_length, 2 * given.coils);
        scan.noise = copy_of(span_of("the noise", noise, noise_length));
        if (maps_length > 0) {
            const std::size_t slices =
                one_or_all("the maps", maps_length, 2 * given.maps_per_slice(), given.slices);
            settings.maps = {
                Sizes::in_bart({given.sets, given.coils, given.z, given.y, given.x}, 1, slices),
                copy_of(span_of("the maps", maps, maps_length))};
        }

        const auto done = mri::reconstruct(session.context(), scan, std::move(settings));
        deliver(done.array, result);
        write_struct("the report",
                     {.method = constant_for(done.report.method, methods),
                      .iterations = done.report.solution.iterations,
                      .lambda = done.report.solution.lambda,
                      .virtual_coils = done.report.coils},
                     report);
    });
}

reconcl_status reconcl_mri_estimate_maps(reconcl_context context, const reconcl_mri_sizes* sizes,
                                         const reconcl_mri_options* options, const float* kspace,
                                         uint64_t kspace_length, const float* trajectory,
                                         uint64_t trajectory_length, float* maps,
                                         uint64_t maps_length) {
    return with_session(context, [&](Session& session) {
        const Sizes given(sizes);
        mri::ReconstructOptions settings = translated(read_struct("the options", options), given);
        settings.progress = session.progress();
        const auto result = span_of("the maps", maps, maps_length,
                                    element_count({given.slices, given.maps_per_slice(), 2}));
        const auto scan =
            acquisition_at(given, kspace, kspace_length, trajectory, trajectory_length);
        require_apart(std::as_bytes(std::span(kspace, kspace_length)), std::as_bytes(result));
        deliver(mri::estimate_maps(session.context(), scan, settings).array, result);
    });
}

reconcl_status reconcl_mri_create_reconstructor(reconcl_context context,
                                                const reconcl_mri_sizes* sizes,
                                                const reconcl_mri_options* options,
                                                const float* sampling, uint64_t sampling_length,
                                                const float* maps, uint64_t maps_length,
                                                reconcl_plan* plan) {
    return create(context, plan, [&](const Context& opened) {
        const Sizes given(sizes);
        require(given.slices == 1, "a plan takes one slice at a time, not {}", given.slices);
        const auto settings =
            translated(read_struct("the options", options,
                                   offsetof(reconcl_mri_options, virtual_coils), "memory_bytes"),
                       given);
        const auto values = span_of("the maps", maps, maps_length, 2 * given.maps_per_slice());
        const auto solver = std::make_shared<mri::Reconstructor>(
            opened, sampling_at(given, sampling, sampling_length), given.coils, given.sets,
            settings.method);
        opened.upload(as_complex(values), solver->maps());
        solver->set_maps(solver->maps());
        return std::make_unique<Plan>(
            Layout{given.kspace(), true}, Layout{given.images(), true},
            [solver](View<const float> kspace, View<float> images, const Progress& progress) {
                solver->run(kspace.as<Complex>(), images.as<Complex>(), progress);
            });
    });
}
