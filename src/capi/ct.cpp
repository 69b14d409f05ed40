#include "capi/ct.hpp"

#include "capi/plan.hpp"
#include "capi/samples.hpp"
#include "ct/slab_method.hpp"

#include <reconcl/ct/projector.hpp>

namespace reconcl::capi {
namespace {

Range part_along(std::size_t axis, const reconcl_ct_options& options, const ct::Volume& volume) {
    const std::size_t size = volume.size.at(axis);
    const std::size_t first = options.first[axis];
    const std::size_t count = options.count[axis];
    require(first < size && count <= size - first,
            "{} voxels from index {} do not lie in the volume's {} along {}", count, first, size,
            "xyz"[axis]);
    return {first, count != 0 ? first + count : size};
}

ct::Corrections corrections_in(const reconcl_ct_options& options) {
    ct::Corrections result{.outliers = options.outliers != 0, .rings = options.rings != 0};
    result.outlier_threshold =
        unless_zero(options.outlier_threshold).value_or(result.outlier_threshold);
    result.binning = unless_zero(options.binning).value_or(result.binning);
    result.ring_width = unless_zero(options.ring_width).value_or(result.ring_width);
    if (options.paganin_delta_over_beta != 0 || options.paganin_wavelength != 0 ||
        options.paganin_distance != 0 || options.paganin_pixel != 0) {
        result.paganin = {.wavelength = options.paganin_wavelength,
                          .distance = options.paganin_distance,
                          .pixel = options.paganin_pixel,
                          .delta_over_beta = options.paganin_delta_over_beta};
    }
    std::vector<double>& terms = result.beam_hardening;
    terms.assign(std::begin(options.beam_hardening), std::end(options.beam_hardening));
    while (!terms.empty() && terms.back() == 0) {
        terms.pop_back();
    }
    return result;
}

Plan::Operation reconstructor_for(const Context& context, const ct::Geometry& geometry,
                                  const ct::ReconstructOptions& options) {
    // This refuses what the method has no use for.
    std::ignore = ct::with_defaults(options.iterative, options.method, geometry.view_count());
    if (is_iterative(options.method)) {
        return [solver = std::make_shared<ct::IterativeReconstructor>(
                    context, geometry, options.method, options.iterative)](
                   View<const float> projections, View<float> volume, const Progress& progress) {
            solver->run(projections, volume, progress);
        };
    }
    const Range views{0, geometry.view_count()};
    const Range rows{0, geometry.detector.rows};
    const Range slices{0, geometry.volume.size[2]};
    const std::shared_ptr<ct::SlabMethod> method = ct::make_slab_method(geometry, options);
    const std::shared_ptr<ct::SlabPlan> plan = method->plan(context, {slices.size(), views.size()});
    return [method, plan, views, rows, slices](View<const float> projections, View<float> volume,
                                               const Progress&) {
        plan->run(projections, views, rows, volume, slices);
    };
}

} // namespace

ct::Geometry geometry_at(const char* json) {
    ct::Geometry geometry = ct::parse_geometry(text_at("the geometry", json));
    std::ignore = ct::with_defaults(geometry);
    return geometry;
}

ct::ReconstructOptions translated(const reconcl_ct_options& options, const ct::Geometry& geometry) {
    using enum ct::Filter;
    using enum ct::Method;
    ct::ReconstructOptions result;
    result.method =
        choose("CT method", options.method, std::array{fbp, fourier, sirt, os_sart, cgls, tv});
    result.iterative = {.iterations = unless_zero(options.iterations),
                        .subsets = unless_zero(options.subsets),
                        .lambda = unless_zero(options.lambda),
                        .non_negative = options.non_negative != 0};
    result.fbp.filter =
        choose("filter", options.filter, std::array{ramp, shepp_logan, cosine, hamming, hann});
    if (options.nearest != 0) {
        result.fbp.interpolation = ct::Interpolation::nearest;
    }
    result.corrections = corrections_in(options);
    const ct::Volume volume = ct::output_volume(geometry, result);
    if ((options.first[0] | options.first[1] | options.count[0] | options.count[1]) != 0) {
        result.fbp.region = {part_along(0, options, volume), part_along(1, options, volume)};
    }
    if ((options.first[2] | options.count[2]) != 0) {
        result.slices = part_along(2, options, volume);
    }
    result.find_center = options.find_center != 0;
    result.memory_bytes = options.memory_bytes;
    return result;
}

} // namespace reconcl::capi

using namespace reconcl;
using namespace reconcl::capi;

reconcl_status reconcl_ct_layout(const char* geometry, const reconcl_ct_options* options,
                                 reconcl_layout* projections, reconcl_layout* volume) {
    return guarded([&] {
        const ct::Geometry scanner = geometry_at(geometry);
        const auto settings = translated(read_struct("the options", options), scanner);
        write_layout(axes_of(scanner.projection_shape()), false, projections);
        write_layout(axes_of(ct::output_shape(scanner, settings)), false, volume);
    });
}

reconcl_status reconcl_ct_reconstruct(reconcl_context context, const char* geometry,
                                      const reconcl_ct_options* options, int32_t sample_type,
                                      const void* projections, uint64_t projections_length,
                                      const void* flats, uint64_t flats_length, const void* darks,
                                      uint64_t darks_length, float* volume, uint64_t volume_length,
                                      reconcl_ct_report* report) {
    return with_session(context, [&](Session& session) {
        const ct::Geometry scanner = geometry_at(geometry);
        const auto given = read_struct("the options", options);
        ct::ReconstructOptions settings = translated(given, scanner);
        settings.progress = session.progress();
        checked_struct_size("the report", report);
        const auto voxels = span_of("the volume", volume, volume_length,
                                    element_count(axes_of(ct::output_shape(scanner, settings))));

        const auto open = [&](std::string_view what, const void* data, uint64_t length) {
            SampleReader reader(what, sample_type, data, length, scanner.detector.rows,
                                scanner.detector.columns);
            require_apart(reader.bytes(), std::as_bytes(voxels));
            return reader;
        };
        SampleReader views = open("the projections", projections, projections_length);
        SampleReader bright = open("the flats", flats, flats_length);
        SampleReader dark = open("the darks", darks, darks_length);
        SampleReader end_bright = bright.split_off(given.end_flats);
        SampleReader end_dark = dark.split_off(given.end_darks);
        const ct::Scan scan{.projections = &views,
                            .flats = bright.if_any(),
                            .darks = dark.if_any(),
                            .white = unless_zero(given.white),
                            .end_flats = end_bright.if_any(),
                            .end_darks = end_dark.if_any()};

        MemoryWriter writer(voxels);
        const auto done = ct::reconstruct(session.context(), scan, scanner, writer, settings);
        write_struct("the report",
                     {.center_column = done.center,
                      .missing_degrees = done.coverage.missing_degrees,
                      .repaired_pixels = done.repaired_pixels,
                      .iterations = done.iterations_done},
                     report);
    });
}

reconcl_status reconcl_ct_create_reconstructor(reconcl_context context, const char* geometry,
                                               const reconcl_ct_options* options,
                                               reconcl_plan* plan) {
    return create(context, plan, [&](const Context& opened) {
        const ct::Geometry scanner = geometry_at(geometry);
        const auto settings =
            translated(read_struct("the options", options, offsetof(reconcl_ct_options, first),
                                   "non_negative"),
                       scanner);
        return std::make_unique<Plan>(
            Layout{axes_of(scanner.projection_shape())},
            Layout{axes_of(ct::output_shape(scanner, settings))},
            reconstructor_for(opened, ct::with_defaults(scanner), settings));
    });
}

reconcl_status reconcl_ct_create_projector(reconcl_context context, const char* geometry,
                                           reconcl_plan* plan) {
    return create(context, plan, [&](const Context& opened) {
        return plan_of(std::make_shared<ct::Projector>(opened, geometry_at(geometry)));
    });
}
