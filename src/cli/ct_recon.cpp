#include "cli/command.hpp"
#include "cli/ct_iterative.hpp"
#include "cli/job.hpp"
#include "cli/values.hpp"
#include "runtime/fail.hpp"
#include "runtime/names.hpp"

#include <reconcl/ct/reconstruct.hpp>
#include <reconcl/io.hpp>

namespace reconcl::cli {
namespace {

io::Scan open_inputs(const Arguments& arguments) {
    io::Scan files =
        io::open_scan(arguments["INPUT"],
                      arguments.has("--angles") ? io::StoredAngles::skip : io::StoredAngles::read);
    const StackShape shape = files.projections->stack_shape();
    if (arguments.has("--white")) {
        files.flats.reset();
    }
    if (const auto path = arguments.find("--flats")) {
        files.flats = io::open_calibration(*path, io::Calibration::flats, shape);
    }
    if (const auto path = arguments.find("--darks")) {
        files.darks = io::open_calibration(*path, io::Calibration::darks, shape);
    }
    return files;
}

std::vector<double> parse_angles(const std::string& text, std::size_t views) {
    const auto ends = split(text, ':');
    if (ends.size() == 1 || std::filesystem::exists(text)) {
        return io::read_angles(text);
    }
    require(ends.size() == 2, "--angles: '{}' is neither START:STOP nor a file", text);
    const double start = parse_number("--angles", ends[0]);
    const double stop = parse_number("--angles", ends[1]);
    require(start != stop, "--angles: {} is an empty arc", text);
    return ct::even_angles(start, stop, views);
}

/// Flags come before the geometry file, and that before the input's own description.
ct::Geometry gather_geometry(const Arguments& arguments, const io::Scan& files) {
    ct::Geometry geometry;
    if (const auto path = arguments.find("--geometry")) {
        geometry = ct::parse_geometry(io::read_text(*path));
    }
    const StackShape shape = files.projections->stack_shape();
    if (geometry.detector.columns == 0) {
        geometry.detector.columns = shape.columns;
        geometry.detector.rows = shape.rows;
    }
    if (const auto angles = arguments.find("--angles")) {
        geometry.angles = parse_angles(*angles, shape.frames);
    } else if (geometry.view_count() == 0) {
        geometry.angles = files.angles;
    }
    require(geometry.view_count() > 0, "{} has no angles: give them, as in --angles 0:180",
            arguments["INPUT"]);
    if (const auto center = arguments.find("--center"); center && lower_case(*center) != "auto") {
        geometry.detector.center_column = parse_number("--center", *center);
    }
    return ct::with_defaults(geometry);
}

ct::ReconstructOptions gather_options(const Arguments& arguments, const ct::Geometry& geometry) {
    const ct::Volume& volume = geometry.volume;
    ct::ReconstructOptions options;
    options.method = ct::method_named(arguments.find("--method").value_or("fbp"));
    options.iterative = gather_iterative_options(arguments, options.method, geometry.view_count());
    options.fbp.filter = ct::filter_named(arguments.find("--filter").value_or("ramp"));
    options.fbp.interpolation =
        ct::interpolation_named(arguments.find("--interpolation").value_or("linear"));
    if (const auto text = arguments.find("--roi")) {
        const auto [columns, rows] = parse_region("--roi", *text, volume.size[0], volume.size[1]);
        options.fbp.region = {columns, rows};
    }
    if (const auto text = arguments.find("--slices")) {
        options.slices = parse_range("--slices", *text, volume.size[2]);
    }
    options.find_center = arguments.has("--center") ? lower_case(arguments["--center"]) == "auto"
                                                    : !arguments.has("--geometry");
    return options;
}

void record(Job& job, const ct::ReconstructOptions& options, const ct::ReconstructReport& report) {
    const ct::Geometry& geometry = report.geometry;
    job.record(report.seconds);
    job.record("method", std::string(to_string(options.method)));
    if (is_iterative(options.method)) {
        record_iterations(job, report);
    } else {
        job.record("filter", std::string(to_string(options.fbp.filter)));
        job.record("interpolation", std::string(to_string(options.fbp.interpolation)));
        job.record("scan", std::string(to_string(report.coverage.kind)));
        job.record("scanned_radius", report.coverage.radius);
        job.record("offset_detector", report.coverage.offset_detector);
    }
    job.record("center", *geometry.detector.center_column);
    job.record("center_found", options.find_center);
    job.record("views", geometry.view_count());
    job.record("voxel", std::vector(geometry.volume.voxel.begin(), geometry.volume.voxel.end()));
    job.record("beam", std::string(to_string(geometry.beam)));
    job.record("missing_degrees", report.coverage.missing_degrees);
    job.record("repaired_pixels", report.repaired_pixels);
    job.record("slab_slices", report.slab_slices);

    const double needed = report.coverage.needed_degrees;
    if (const double missing = report.coverage.missing_degrees; missing > 0) {
        job.warn(fmt::format(
            "the scan is missing {:.1f} of the {:.4g} degrees that it needs{}", missing, needed,
            missing > needed - 7 ? ": are its angles in radians?" : ", so edges will smear"));
    }
    if (report.repaired_pixels > 0) {
        job.warn(fmt::format("{} dead pixels were repaired from their neighbours",
                             report.repaired_pixels));
    }
}

void run(const Arguments& arguments) {
    Job job(arguments, {"INPUT", "--geometry", "--angles", "--flats", "--darks"});
    const io::Scan files = open_inputs(arguments);
    ct::Scan scan{files.projections.get(), files.flats.get(), files.darks.get()};
    if (const auto white = arguments.find("--white")) {
        scan.white = parse_number("--white", *white);
    }
    const ct::Geometry geometry = gather_geometry(arguments, files);
    ct::ReconstructOptions options = gather_options(arguments, geometry);
    options.memory_bytes = job.memory_budget();
    options.progress = job.progress();

    const auto [slices, height, width] = ct::output_shape(geometry, options);
    const Shape shape =
        files.is_sinogram && slices == 1 ? Shape{height, width} : Shape{slices, height, width};
    StackWriter& volume = job.create_output({.shape = shape, .voxel = geometry.volume.voxel});
    record(job, options, ct::reconstruct(job.context(), scan, geometry, volume, options));
    job.finish();
}

} // namespace

Command ct_recon_command() {
    return {.group = "ct",
            .name = "recon",
            .summary = "Reconstruct slices from projections",
            .options = with_job_options({
                {"INPUT", "FILE", "Projections (view, row, column), or one sinogram", true},
                {"OUTPUT", "FILE", "The volume (z, y, x); the extension chooses the format", true},
                {"--geometry", "FILE.json", "The beam, detector, angles and volume"},
                {"--angles", "START:STOP|FILE", "Degrees: equal steps without the end, or a list"},
                {"--center", "COLUMN|auto", "The rotation axis (auto, unless there is a geometry)"},
                {"--flats", "FILE", "Frames of the open beam"},
                {"--darks", "FILE", "Frames with no beam"},
                {"--white", "LEVEL", "The count of the open beam, in place of flats"},
                {"--slices", "FIRST:STOP", "Only these slices"},
                {"--roi", "X0:X1,Y0:Y1", "Only these voxels of each slice"},
                {"--method", "NAME", "fbp (default), sirt, os-sart, cgls or tv"},
                {"--iterations", "N", "By default sirt 200, os-sart 200/subsets, cgls 20, tv 300"},
                {"--subsets", "N", "Of os-sart, up to one for each view (views/16, at least 8)"},
                {"--lambda", "L", "The strength of tv: about the data's relative noise (0.01)"},
                {"--non-negative", "", "Keep sirt and os-sart from going below zero"},
                {"--filter", "NAME", "ramp (default), shepp-logan, cosine, hamming or hann"},
                {"--interpolation", "NAME", "linear (default) or nearest"},
            }),
            .run = run};
}

} // namespace reconcl::cli
