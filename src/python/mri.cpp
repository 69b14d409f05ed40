#include "python/bindings.hpp"

#include <reconcl/io/acquisition.hpp>
#include <reconcl/mri/cartesian_encoding.hpp>
#include <reconcl/mri/reconstruct.hpp>

namespace reconcl::python {
namespace {

Shape shape_of_array(const NumpyArray& array) {
    return {array.shape_ptr(), array.shape_ptr() + array.ndim()};
}

mri::HostArray copy_of(const std::optional<NumpyArray>& array) {
    if (!array) {
        return {};
    }
    const auto values = elements_of<const Complex>(*array);
    return {shape_of_array(*array), {values.begin(), values.end()}};
}

/// A scan as complex arrays in BART's layout, or a file, or a file and what replaces parts of it.
struct GivenAcquisition {
    explicit GivenAcquisition(const Options& options) {
        options.take("path", path);
        options.take("layout", layout);
        options.take("kspace", kspace);
        options.take("trajectory", trajectory);
        options.take("noise", noise);
        options.take("calibration", calibration);
    }

    [[nodiscard]] mri::Acquisition read(const Context& context) const {
        const auto log = [&](LogLevel level, std::string_view text) { context.log(level, text); };
        mri::Acquisition acquisition =
            path ? io::read_acquisition(*path, log, layout) : mri::Acquisition{copy_of(kspace)};
        if (trajectory) {
            acquisition.trajectory = mri::make_trajectory(shape_of_array(*trajectory),
                                                          elements_of<const Complex>(*trajectory));
        }
        if (noise) {
            acquisition.noise = copy_of(noise).values;
        }
        if (calibration) {
            acquisition.calibration = copy_of(calibration);
        }
        return acquisition;
    }

    std::optional<std::filesystem::path> path;
    std::string layout;
    std::optional<NumpyArray> kspace, trajectory, noise, calibration;
};

mri::MethodOptions method_options(const Options& options) {
    mri::MethodOptions settings;
    options.take("method", settings.method, mri::method_named);
    options.take("iterations", settings.iterations);
    options.take("lambda_", settings.lambda);
    options.take("time_weight", settings.time_weight);
    options.take("density_power", settings.density_power);
    options.take("memory", settings.memory_bytes);
    return settings;
}

nb::dict describe_solution(mri::Method method, const mri::Solution& solution) {
    nb::dict fields;
    fields["method"] = to_string(method);
    if (method != mri::Method::gridding) {
        fields["iterations"] = solution.iterations;
        fields["lambda"] = solution.lambda;
        fields["noise"] = solution.noise;
    }
    return fields;
}

template <bool maps_only>
nb::tuple reconstruct_mri(const Handle& context, const nb::kwargs& given) {
    const Options options(given);
    const GivenAcquisition input(options);
    mri::ReconstructOptions settings;
    options.take("shape", settings.size);
    options.take("sets", settings.sets);
    options.take("calibration_size", settings.calibration_size);
    options.take("crop", settings.crop);
    options.take("coils", settings.coils);
    settings.method = method_options(options);
    const auto maps = options.get<std::optional<NumpyArray>>("maps");
    const nb::handle progress = options.progress();

    mri::Reconstruction result;
    run(context, [&](Call& call) {
        settings.progress = call.progress(progress);
        settings.maps = copy_of(maps);
        const mri::Acquisition acquisition = input.read(call.context());
        result = maps_only ? mri::estimate_maps(call.context(), acquisition, settings)
                           : mri::reconstruct(call.context(), acquisition, std::move(settings));
    });
    const mri::ReconstructReport& report = result.report;
    const nb::dict fields =
        maps_only ? nb::dict() : describe_solution(report.method, report.solution);
    fields["seconds"] = report.seconds;
    fields["matrix"] = report.matrix;
    fields["calibration"] = report.calibration;
    fields["coils"] = report.coils;
    fields["sets"] = report.sets;
    fields["whitened"] = report.whitened;
    return nb::make_tuple(to_numpy(std::move(result.array.values), result.array.shape), fields);
}

/// A Cartesian mask, or points.
mri::Sampling given_sampling(const Options& options) {
    mri::Sampling sampling{.image = options.get<Shape>("shape"),
                           .frames = options.get<std::size_t>("frames")};
    const bool is_cartesian = options.has("mask");
    const auto array = options.get<NumpyArray>(is_cartesian ? "mask" : "points");
    const auto values = elements_of<const float>(array);
    (is_cartesian ? sampling.mask : sampling.points).assign(values.begin(), values.end());
    options.take("mask_shape", sampling.mask_shape);
    return sampling;
}

} // namespace

void bind_mri(nb::module_& module) {
    module.def("mri_reconstruct", reconstruct_mri<false>);
    module.def("mri_maps", reconstruct_mri<true>);
    module.def("mri_encoding", [](const Handle& context, const Operand& maps, std::size_t sets,
                                  std::size_t coils, const nb::kwargs& given) {
        const mri::Sampling sampling = given_sampling(Options(given));
        return make_handle(context, true, [&](Call& call) -> OperatorPtr<Complex> {
            auto op =
                std::make_shared<mri::CartesianEncoding>(call.context(), sampling, coils, sets);
            call.context().copy(call.view<const Complex>(maps), op->maps());
            return op;
        });
    });
    module.def("mri_plan", [](const Handle& context, const Operand& maps, std::size_t sets,
                              std::size_t coils, const nb::kwargs& given) {
        const Options options(given);
        const mri::Sampling sampling = given_sampling(options);
        const mri::MethodOptions settings = method_options(options);
        return make_handle(context, true, [&](Call& call) {
            auto plan = std::make_shared<mri::Reconstructor>(call.context(), sampling, coils, sets,
                                                             settings);
            plan->set_maps(call.view<const Complex>(maps));
            return plan;
        });
    });
    module.def("mri_run", [](const Handle& handle, const Operand& kspace, const Operand& images,
                             const nb::kwargs& given) {
        const nb::handle progress = Options(given).progress();
        mri::Method method{};
        mri::Solution solution;
        run(handle, [&](Call& call) {
            const auto plan = call.get<mri::Reconstructor>(handle);
            method = plan->method();
            solution = plan->run(call.view<const Complex>(kspace), call.view<Complex>(images),
                                 call.progress(progress));
        });
        return describe_solution(method, solution);
    });
}

} // namespace reconcl::python
