#include "python/bindings.hpp"

#include <reconcl/ct/center.hpp>
#include <reconcl/ct/fourier.hpp>
#include <reconcl/ct/phantom.hpp>
#include <reconcl/ct/projector.hpp>
#include <reconcl/ct/reconstruct.hpp>
#include <reconcl/io/scan.hpp>

namespace reconcl::python {
namespace {

Shape as_shape(const StackShape& stack) { return {stack.frames, stack.rows, stack.columns}; }

/// The geometry as it was given, before any default.
ct::Geometry given_geometry(const Options& options) {
    ct::Geometry geometry = ct::parse_geometry(options.get<std::string>("geometry"));
    options.take("angles", geometry.angles);
    options.take("center", geometry.detector.center_column);
    return geometry;
}

ct::Geometry fitted_to(ct::Geometry geometry, const StackShape& projections) {
    if (geometry.detector.columns == 0) {
        geometry.detector.columns = projections.columns;
        geometry.detector.rows = projections.rows;
    }
    require(geometry.view_count() > 0,
            "the scan has no angles: give them in degrees, as `angles` or in the geometry");
    return ct::with_defaults(std::move(geometry));
}

/// The stacks of a scan, from arrays or a file, and its geometry.
struct OpenScan {
    explicit OpenScan(const Options& options) : geometry(given_geometry(options)) {
        if (options.has("path")) {
            const auto path = options.get<std::filesystem::path>("path");
            const bool has_views = geometry.view_count() > 0;
            run_without_gil([&] {
                file = io::open_scan(path,
                                     has_views ? io::StoredAngles::skip : io::StoredAngles::read);
            });
            if (!has_views) {
                geometry.angles = file.angles;
            }
        }
        scan.projections = stack(options["projections"], file.projections);
        scan.darks = stack(options["darks"], file.darks);
        options.take("white", scan.white);
        if (scan.white) {
            file.flats.reset();
        }
        scan.flats = stack(options["flats"], file.flats);
        scan.end_flats = stack(options["end_flats"], end_flats);
        scan.end_darks = stack(options["end_darks"], end_darks);
        geometry = fitted_to(geometry, scan.projections->stack_shape());
    }

    /// What was given takes the place of the file's.
    static StackReader* stack(nb::handle given, std::unique_ptr<StackReader>& reader) {
        if (!given.is_none()) {
            reader = read_stack(given);
        }
        return reader.get();
    }

    io::Scan file;
    std::unique_ptr<StackReader> end_flats, end_darks;
    ct::Scan scan;
    ct::Geometry geometry;
};

ct::Corrections given_corrections(const Options& options) {
    ct::Corrections corrections{.outliers = options.is_set("outliers"),
                                .rings = options.is_set("rings")};
    options.take("outlier_threshold", corrections.outlier_threshold);
    options.take("binning", corrections.binning);
    options.take("ring_width", corrections.ring_width);
    options.take("beam_hardening", corrections.beam_hardening);
    if (options.has("paganin")) {
        const auto [wavelength, distance, pixel, ratio] =
            options.get<std::array<double, 4>>("paganin");
        corrections.paganin = {wavelength, distance, pixel, ratio};
    }
    return corrections;
}

ct::ReconstructOptions ct_options(const Options& options) {
    ct::ReconstructOptions settings;
    settings.corrections = given_corrections(options);
    options.take("method", settings.method, ct::method_named);
    options.take("iterations", settings.iterative.iterations);
    options.take("subsets", settings.iterative.subsets);
    options.take("lambda_", settings.iterative.lambda);
    settings.iterative.non_negative = options.is_set("non_negative");
    options.take("filter", settings.fbp.filter, ct::filter_named);
    options.take("interpolation", settings.fbp.interpolation, ct::interpolation_named);
    if (options.has("region_x")) {
        settings.fbp.region = {*options.range("region_x"), options.range("region_y").value()};
    }
    settings.slices = options.range("slices");
    settings.find_center = options.is_set("find_center");
    options.take("memory", settings.memory_bytes);
    return settings;
}

nb::dict describe_ct(const ct::Geometry& geometry, const ct::ReconstructOptions& settings,
                     const ct::ReconstructReport& report) {
    nb::dict fields;
    fields["seconds"] = report.seconds;
    fields["method"] = to_string(settings.method);
    if (is_iterative(settings.method)) {
        fields["iterations"] = report.iterations_done;
        fields["subsets"] = report.iterative.subsets;
        fields["lambda"] = report.iterative.lambda;
    } else {
        fields["scan"] = to_string(report.coverage.kind);
        fields["scanned_radius"] = report.coverage.radius;
    }
    fields["center"] = report.center;
    fields["center_found"] = settings.find_center;
    fields["voxel"] = ct::output_volume(geometry, settings).voxel;
    fields["needed_degrees"] = report.coverage.needed_degrees;
    fields["missing_degrees"] = report.coverage.missing_degrees;
    fields["repaired_pixels"] = report.repaired_pixels;
    fields["context_slabs"] = report.context_slabs;
    fields["slab_slices"] = report.slab_slices;
    return fields;
}

/// `allocate(shape, is_sinogram)` gives the array to write to.
nb::dict reconstruct_ct(const std::vector<const Handle*>& contexts, nb::handle allocate,
                        const nb::kwargs& given) {
    const Options options(given);
    const OpenScan input(options);
    ct::ReconstructOptions settings = ct_options(options);
    const auto volume = nb::cast<NumpyArray>(
        allocate(as_shape(ct::output_shape(input.geometry, settings)), input.file.is_sinogram));
    const nb::handle progress = options.progress();
    ct::ReconstructReport report;
    run_on_all(contexts, [&](const std::vector<Call*>& calls) {
        Workers workers;
        for (const Call* call : calls) {
            workers.contexts.push_back(call->context());
        }
        settings.progress = calls.front()->progress(progress);
        MemoryWriter writer(elements_of<float>(volume));
        report = ct::reconstruct(workers, input.scan, input.geometry, writer, settings);
    });
    return describe_ct(input.geometry, settings, report);
}

using StackMapping = void (*)(const Context&, StackReader&, const ct::Geometry&, StackWriter&,
                              const ct::ProjectOptions&);

void map_stack(StackMapping mapping, const Handle& context, StackReader& input,
               const ct::Geometry& geometry, nb::handle output, const Options& options) {
    const auto samples = nb::cast<NumpyArray>(output);
    const nb::handle progress = options.progress();
    ct::ProjectOptions settings;
    options.take("memory", settings.memory_bytes);
    run(context, [&](Call& call) {
        settings.progress = call.progress(progress);
        MemoryWriter writer(elements_of<float>(samples));
        mapping(call.context(), input, geometry, writer, settings);
    });
}

void bind_ct_pipelines(nb::module_& module) {
    module.def("ct_reconstruct", reconstruct_ct);
    module.def("ct_find_center", [](const Handle& context, const nb::kwargs& given) {
        const OpenScan input{Options(given)};
        double center = 0;
        run(context, [&](Call& call) {
            center = ct::find_center(call.context(), input.scan, input.geometry);
        });
        return center;
    });
    module.def("ct_project", [](const Handle& context, nb::handle allocate, nb::handle stack,
                                const nb::kwargs& given) {
        const Options options(given);
        const auto volume = read_stack(stack);
        ct::Geometry geometry = given_geometry(options);
        const auto [depth, height, width] = volume->stack_shape();
        for (std::size_t axis = 0; const std::size_t size : {width, height, depth}) {
            std::size_t& stated = geometry.volume.size.at(axis++);
            stated = stated == 0 ? size : stated;
        }
        geometry = ct::with_defaults(geometry);
        map_stack(ct::project, context, *volume, geometry,
                  allocate(as_shape(geometry.projection_shape()), false), options);
    });
    module.def("ct_backproject", [](const Handle& context, nb::handle allocate,
                                    const nb::kwargs& given) {
        const Options options(given);
        const OpenScan input(options);
        map_stack(ct::backproject, context, *input.scan.projections, input.geometry,
                  allocate(as_shape(ct::output_shape(input.geometry, {})), input.file.is_sinogram),
                  options);
    });
    module.def("ct_project_phantom", [](const nb::kwargs& given) {
        const Options options(given);
        const ct::Geometry geometry = ct::with_defaults(given_geometry(options));
        const ct::Volume& volume = geometry.volume;
        double radius = 0.45 * static_cast<double>(volume.size[0]) * volume.voxel[0];
        options.take("radius", radius);
        require(radius > 0, "radius must be positive, not {}", radius);
        std::vector<float> values;
        run_without_gil([&] { values = ct::project_exactly(ct::head_phantom(radius), geometry); });
        return to_numpy(std::move(values), as_shape(geometry.projection_shape()));
    });
}

/// Any method's plan, from line integrals to a volume.
using CtPlan = std::function<void(View<const float>, View<float>, const Progress&)>;

template <class Direct>
CtPlan plan_direct(const Context& context, const ct::Geometry& geometry,
                   const ct::FbpOptions& settings) {
    return [plan = std::make_shared<Direct>(context, geometry, settings)](
               View<const float> data, View<float> volume, const Progress& /*progress*/) {
        plan->run(data, volume);
    };
}

CtPlan plan_ct(const Context& context, const ct::Geometry& geometry,
               const ct::ReconstructOptions& settings) {
    const auto iterative =
        ct::with_defaults(settings.iterative, settings.method, geometry.view_count());
    if (is_iterative(settings.method)) {
        return [plan = std::make_shared<ct::IterativeReconstructor>(context, geometry,
                                                                    settings.method, iterative)](
                   View<const float> data, View<float> volume, const Progress& progress) {
            plan->run(data, volume, progress);
        };
    }
    return settings.method == ct::Method::fourier
               ? plan_direct<ct::FourierReconstructor>(context, geometry, settings.fbp)
               : plan_direct<ct::FilteredBackprojector>(context, geometry, settings.fbp);
}

void bind_ct_plans(nb::module_& module) {
    module.def("ct_projector", [](const Handle& context, const nb::kwargs& given) {
        const Options options(given);
        const ct::Geometry geometry = given_geometry(options);
        ct::ProjectorOptions settings{.slices = options.range("slices")};
        options.take("views", settings.views);
        return make_handle(context, false, [&](Call& call) -> OperatorPtr<float> {
            return std::make_shared<ct::Projector>(call.context(), geometry, settings);
        });
    });
    module.def("ct_plan", [](const Handle& context, const nb::kwargs& given) {
        const Options options(given);
        const ct::Geometry geometry = ct::with_defaults(given_geometry(options));
        const ct::ReconstructOptions settings = ct_options(options);
        Handle plan = make_handle(context, false, [&](Call& call) {
            return std::make_shared<CtPlan>(plan_ct(call.context(), geometry, settings));
        });
        return nb::make_tuple(std::move(plan), as_shape(geometry.projection_shape()),
                              as_shape(ct::output_shape(geometry, settings)));
    });
    module.def("ct_run", [](const Handle& plan, const Operand& projections, const Operand& volume,
                            const nb::kwargs& given) {
        const nb::handle progress = Options(given).progress();
        run(plan, [&](Call& call) {
            (*call.get<CtPlan>(plan))(call.view<const float>(projections), call.view<float>(volume),
                                      call.progress(progress));
        });
    });
}

} // namespace

void bind_ct(nb::module_& module) {
    bind_ct_pipelines(module);
    bind_ct_plans(module);
}

} // namespace reconcl::python
