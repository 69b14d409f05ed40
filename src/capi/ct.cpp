#include "capi/ct.hpp"

#include "capi/plan.hpp"
#include "capi/samples.hpp"

#include <reconcl/ct/projector.hpp>
#include <reconcl/ct/reconstructor.hpp>
#include <reconcl/ct/sweep.hpp>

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
    ct::Corrections result{.outliers = options.outliers != 0 || options.outlier_threshold != 0,
                           .rings = options.rings != 0 || options.ring_width != 0};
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

struct Samples {
    const void* data;
    std::uint64_t length;
};

/// A caller's scan, none of which may overlap the output.
class GivenScan {
public:
    GivenScan(const ct::Detector& detector, const reconcl_ct_options& options, std::int32_t type,
              Samples views, Samples flats, Samples darks, std::span<const float> output)
        : views_("the projections", type, views.data, views.length, detector.rows,
                 detector.columns),
          flats_("the flats", type, flats.data, flats.length, detector.rows, detector.columns),
          darks_("the darks", type, darks.data, darks.length, detector.rows, detector.columns),
          end_flats_(flats_.split_off(options.end_flats)),
          end_darks_(darks_.split_off(options.end_darks)), white_(unless_zero(options.white)) {
        for (const SampleReader* frames : {&views_, &flats_, &darks_, &end_flats_, &end_darks_}) {
            require_apart(frames->bytes(), std::as_bytes(output));
        }
    }

    [[nodiscard]] ct::Scan measurements() {
        return {.projections = &views_,
                .flats = flats_.if_any(),
                .darks = darks_.if_any(),
                .white = white_,
                .end_flats = end_flats_.if_any(),
                .end_darks = end_darks_.if_any()};
    }

private:
    SampleReader views_;
    SampleReader flats_;
    SampleReader darks_;
    SampleReader end_flats_;
    SampleReader end_darks_;
    std::optional<double> white_;
};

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
                        .lambda = if_flagged("lambda", options.has_lambda, options.lambda),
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
        GivenScan scan(scanner.detector, given, sample_type, {projections, projections_length},
                       {flats, flats_length}, {darks, darks_length}, voxels);
        MemoryWriter writer(voxels);
        const auto done =
            ct::reconstruct(session.workers(), scan.measurements(), scanner, writer, settings);
        write_struct("the report",
                     {.center_column = done.center,
                      .missing_degrees = done.coverage.missing_degrees,
                      .repaired_pixels = done.repaired_pixels,
                      .iterations = done.iterations_done},
                     report);
    });
}

reconcl_status reconcl_ct_sweep_center(reconcl_context context, const char* geometry,
                                       const reconcl_ct_options* options, int32_t sample_type,
                                       const void* projections, uint64_t projections_length,
                                       const void* flats, uint64_t flats_length, const void* darks,
                                       uint64_t darks_length, const double* centers,
                                       uint64_t center_count, float* slices,
                                       uint64_t slices_length) {
    return with_session(context, [&](Session& session) {
        const ct::Geometry scanner = geometry_at(geometry);
        const auto given = read_struct("the options", options);
        ct::ReconstructOptions settings = translated(given, scanner);
        settings.progress = session.progress();
        require(!settings.find_center,
                "a sweep takes its centers as given: leave find_center at zero");
        const auto columns = span_of("the centers", centers, center_count);
        const StackShape shape = ct::output_shape(scanner, settings);
        const auto pixels = span_of("the slices", slices, slices_length,
                                    element_count({columns.size(), shape.rows, shape.columns}));
        GivenScan scan(scanner.detector, given, sample_type, {projections, projections_length},
                       {flats, flats_length}, {darks, darks_length}, pixels);
        MemoryWriter writer(pixels);
        ct::sweep_center(session.context(), scan.measurements(), scanner, columns, writer,
                         settings);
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
        const auto method = std::make_shared<ct::Reconstructor>(opened, scanner, settings.method,
                                                                settings.fbp, settings.iterative);
        return std::make_unique<Plan>(Layout{axes_of(scanner.projection_shape())},
                                      Layout{axes_of(method->shape())},
                                      std::bind_front(&ct::Reconstructor::run, method));
    });
}

reconcl_status reconcl_ct_create_projector(reconcl_context context, const char* geometry,
                                           reconcl_plan* plan) {
    return create(context, plan, [&](const Context& opened) {
        return plan_of(std::make_shared<ct::Projector>(opened, geometry_at(geometry)));
    });
}
