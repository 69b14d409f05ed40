#include "cli/command.hpp"
#include "cli/job.hpp"
#include "cli/lengths.hpp"
#include "cli/values.hpp"
#include "runtime/fail.hpp"
#include "runtime/names.hpp"

#include <reconcl/holo/reconstruct.hpp>
#include <reconcl/io.hpp>

#include <numbers>

namespace reconcl::cli {
namespace {

using holo::Recording;

std::vector<holo::Optics> gather_channels(const Arguments& arguments) {
    const auto pitch = parse_lengths("--pitch", arguments["--pitch"], ',');
    require(pitch.size() <= 2, "--pitch: '{}' is not of the form P or PX,PY", arguments["--pitch"]);
    const double index = parse_number("--index", arguments.find("--index").value_or("1"));
    std::vector<holo::Optics> channels;
    for (const double wavelength : parse_lengths("--wavelength", arguments["--wavelength"], ',')) {
        channels.push_back({wavelength, {pitch.front(), pitch.back()}, index});
    }
    return channels;
}

void gather_focus(const Arguments& arguments, const StackShape& shape,
                  holo::ReconstructOptions& options) {
    if (lower_case(arguments["--distance"]) != "auto") {
        options.distances = parse_distances("--distance", arguments["--distance"]);
        for (const std::string name : {"--search", "--metric", "--roi"}) {
            require(!arguments.has(name), "{} goes with --distance auto", name);
        }
    }
    if (const auto text = arguments.find("--search")) {
        const auto ends = parse_lengths("--search", *text, ':');
        require(ends.size() == 2, "--search: '{}' is not of the form FROM:TO", *text);
        options.search = {ends[0], ends[1]};
    }
    options.focus.metric = holo::focus_metric_named(arguments.find("--metric").value_or("auto"));
    if (const auto text = arguments.find("--roi")) {
        const auto [columns, rows] = parse_region("--roi", *text, shape.columns, shape.rows);
        options.focus.region = {columns, rows};
    }
}

holo::ReconstructOptions gather_shared(const Arguments& arguments, const io::ArrayReader& input) {
    holo::ReconstructOptions options{.channels = gather_channels(arguments)};
    gather_focus(arguments, input.stack_shape(), options);
    holo::ReconstructorOptions& each = options.reconstructor;
    each.output = holo::output_named(arguments.find("--output").value_or("complex"));
    each.propagation.method = holo::method_named(arguments.find("--method").value_or("asm"));
    return options;
}

std::vector<double> parse_phase_steps(std::string_view text, std::size_t frames) {
    const auto parts = split(text, ',');
    if (parts.size() == 1) {
        const std::size_t count = parse_count("--phase-steps", text);
        require(count <= frames, "--phase-steps: {} steps, but the input has {} frames", count,
                frames);
        return holo::even_phase_steps(count);
    }
    std::vector<double> steps;
    for (const std::string_view degrees : parts) {
        steps.push_back(parse_number("--phase-steps", degrees) * std::numbers::pi / 180);
    }
    return steps;
}

void gather_recording(const Arguments& arguments, const io::ArrayReader& input,
                      holo::ReconstructOptions& options) {
    holo::ReconstructorOptions& each = options.reconstructor;
    const bool is_off_axis = arguments.has("--off-axis") || arguments.has("--carrier");
    require(!is_off_axis || !arguments.has("--phase-steps"),
            "a hologram is either --off-axis or has --phase-steps");
    for (const std::string name : {"--opposite", "--sideband"}) {
        require(is_off_axis || !arguments.has(name), "{} goes with --off-axis", name);
    }
    if (is_off_axis) {
        each.recording = Recording::off_axis;
    } else if (const auto steps = arguments.find("--phase-steps")) {
        each.recording = Recording::phase_shifted;
        each.phase_steps = parse_phase_steps(*steps, input.stack_shape().frames);
    } else if (input.info().kind == io::SampleKind::complex && !arguments.has("--iterations")) {
        each.recording = Recording::field;
    }
    if (const auto text = arguments.find("--carrier")) {
        const auto parts = split(*text, ',');
        require(parts.size() == 2, "--carrier: '{}' is not of the form X,Y", *text);
        each.carrier = {parse_number("--carrier", parts[0]), parse_number("--carrier", parts[1])};
    }
    if (const auto text = arguments.find("--sideband")) {
        each.sideband_radius = parse_number("--sideband", *text);
    }
    options.opposite_sideband = arguments.has("--opposite");
    each.twin_iterations =
        parse_count("--iterations", arguments.find("--iterations").value_or("0"));
    each.unwrap = !arguments.has("--wrapped");
}

/// One number stands alone, and several make a list.
ReportValue one_or_list(const std::vector<double>& values) {
    return values.size() == 1 ? ReportValue(values.front()) : ReportValue(values);
}

void record(Job& job, const holo::ReconstructOptions& options,
            const holo::ReconstructReport& report) {
    std::vector<double> wavelengths, pitches, carriers;
    for (const holo::Optics& optics : options.channels) {
        wavelengths.push_back(optics.wavelength);
    }
    for (const auto [x, y] : report.output_pitches) {
        pitches.insert(pitches.end(), {x, y});
    }
    for (const auto [x, y] : report.carriers) {
        carriers.insert(carriers.end(), {x, y});
    }
    const holo::Optics& optics = options.channels.front();
    const bool keeps_pitch = report.method != holo::Method::fresnel_single_fft;
    pitches.resize(keeps_pitch ? 2 : pitches.size());

    job.record(report.seconds);
    job.record("method", std::string(to_string(report.method)));
    job.record("output", std::string(to_string(options.reconstructor.output)));
    job.record("wavelength", one_or_list(wavelengths));
    job.record("index", optics.index);
    job.record("pitch", std::vector{optics.pitch.x, optics.pitch.y});
    job.record("output_pitch", pitches);
    job.record("distance", one_or_list(report.distances));
    if (!carriers.empty()) {
        job.record("carrier", carriers);
    }
    if (!keeps_pitch && options.reconstructor.propagation.method != report.method) {
        job.warn(
            fmt::format("at this distance Fresnel is a single FFT, whose output pitch is {:.4g} "
                        "x {:.4g} um; --method fresnel-transfer keeps the input's",
                        1e6 * pitches[0], 1e6 * pitches[1]));
    }
}

void record_focus(Job& job, const holo::ReconstructReport& report) {
    const auto [from, to] = report.search;
    job.record("search", std::vector{from, to});
    job.record("focus_metric", std::string(to_string(report.focus->metric)));
    job.record("focus_at_edge", report.focus->at_edge);
    job.record("focus_distances", report.focus->distances);
    job.record("focus_scores", report.focus->scores);
    if (report.focus->at_edge) {
        job.warn(fmt::format("the sharpest plane, {:.4g} mm, is at the edge of the search interval "
                             "{:.4g}mm:{:.4g}mm: widen --search, or try the other sign",
                             1e3 * report.focus->distance, 1e3 * from, 1e3 * to));
    }
}

void run(Job& job, const Arguments& arguments, io::ArrayReader& input,
         holo::ReconstructOptions options) {
    if (arguments.has("--periodic")) {
        options.reconstructor.propagation.boundary = holo::Boundary::periodic;
    }
    options.memory_bytes = job.memory_budget();
    options.progress = job.progress();

    const bool is_field = options.reconstructor.recording == Recording::field;
    io::PairReader pairs(input);
    holo::Holograms holograms{is_field ? &pairs : static_cast<StackReader*>(&input)};
    std::unique_ptr<io::ArrayReader> background;
    std::optional<io::PairReader> background_pairs;
    if (const auto path = arguments.find("--background")) {
        background = io::open_array(*path);
        holograms.background = is_field ? &background_pairs.emplace(*background)
                                        : static_cast<StackReader*>(background.get());
    }

    Shape shape = holo::output_shape(holograms, options);
    shape.erase(std::remove(shape.begin(), shape.end() - 2, 1), shape.end() - 2);
    const bool is_complex = options.reconstructor.output == holo::Output::complex;
    StackWriter& images =
        job.create_output({shape, is_complex ? io::SampleKind::complex : io::SampleKind::real});
    const auto report = holo::reconstruct(job.context(), holograms, images, options);
    record(job, options, report);
    if (report.focus) {
        record_focus(job, report);
    }
    job.finish();
}

void run_propagate(const Arguments& arguments) {
    Job job(arguments, {"FIELD"});
    const auto input = io::open_array(arguments["FIELD"]);
    holo::ReconstructOptions options = gather_shared(arguments, *input);
    holo::ReconstructorOptions& each = options.reconstructor;
    each.recording = Recording::field;
    each.propagation = {.method = each.propagation.method};
    each.unwrap = false;
    run(job, arguments, *input, options);
}

void run_recon(const Arguments& arguments) {
    Job job(arguments, {"HOLOGRAM", "--background"});
    const auto input = io::open_array(arguments["HOLOGRAM"]);
    holo::ReconstructOptions options = gather_shared(arguments, *input);
    gather_recording(arguments, *input, options);
    run(job, arguments, *input, options);
}

std::vector<Option> holo_options(const Option& input, const std::vector<Option>& own) {
    std::vector<Option> options{
        input,
        {"OUTPUT", "FILE", "(frame, distance, wavelength, y, x), less the axes of one", true},
        {"--wavelength", "L[,L...]", "In vacuum, as in 532nm; several take frames in turn", true},
        {"--pitch", "P[,PY]", "The pixel pitch in object space, as in 3.45um", true},
        {"--distance", "Z|FIRST:LAST:COUNT|auto", "How far to propagate, as in -20mm", true},
        {"--index", "N", "The medium's refractive index (1)"},
        {"--method", "NAME", "asm (default), fresnel, fresnel-transfer or fresnel-fft"},
        {"--periodic", "", "No padding and no band limit: the bare FFT product"},
        {"--output", "FORM", "complex (default), amplitude, intensity or phase"},
        {"--search", "FROM:TO", "The distances in which auto looks"},
        {"--metric", "NAME", "Of focus: auto (default), edges, amplitude or phase"},
        {"--roi", "X0:X1,Y0:Y1", "The pixels that auto judges"}};
    options.insert(options.end(), own.begin(), own.end());
    return with_job_options(options);
}

} // namespace

Command holo_propagate_command() {
    return {.group = "holo",
            .name = "propagate",
            .summary = "Carry a light field to other planes",
            .options = holo_options({"FIELD", "FILE", "Complex or real fields (y, x)", true}, {}),
            .run = run_propagate};
}

Command holo_recon_command() {
    return {.group = "holo",
            .name = "recon",
            .summary = "Reconstruct recorded holograms",
            .options = holo_options(
                {"HOLOGRAM", "FILE", "A frame, a stack or a folder of frames", true},
                {{"--background", "FILE", "Holograms without the object, to divide by"},
                 {"--off-axis", "", "Find the carrier and keep its sideband"},
                 {"--carrier", "X,Y", "Off axis, with this carrier in cycles per pixel"},
                 {"--opposite", "", "Keep the other sideband, which negates phase and distance"},
                 {"--sideband", "RADIUS", "The part kept, as a fraction of the carrier (0.5)"},
                 {"--phase-steps", "N|A,B,C...", "Phase shifting: N equal steps, or degrees"},
                 {"--iterations", "N", "Rounds of twin-image removal, in line (0)"},
                 {"--wrapped", "", "Do not unwrap --output phase"}}),
            .run = run_recon};
}

} // namespace reconcl::cli
