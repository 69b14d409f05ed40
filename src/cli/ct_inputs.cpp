#include "cli/ct_inputs.hpp"

#include "cli/values.hpp"
#include "runtime/fail.hpp"
#include "runtime/names.hpp"

#include <reconcl/io/angles.hpp>

namespace reconcl::cli {
namespace {

io::Scan open_files(const Arguments& arguments) {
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

} // namespace

std::vector<Option> with_ct_input_options(std::vector<Option> options) {
    options.insert(
        options.begin(),
        {
            {"INPUT", "FILE", "Projections (view, row, column), or one sinogram", true},
            {"--geometry", "FILE.json", "The beam, detector, angles and volume"},
            {"--angles", "START:STOP|FILE", "Degrees: equal steps without the end, or a list"},
            {"--center", "COLUMN|auto", "The rotation axis (auto, unless there is a geometry)"},
            {"--flats", "FILE", "Frames of the open beam"},
            {"--darks", "FILE", "Frames with no beam"},
            {"--white", "LEVEL", "The count of the open beam, in place of flats"},
        });
    return options;
}

std::vector<std::string> ct_input_files() {
    return {"INPUT", "--geometry", "--angles", "--flats", "--darks"};
}

CtInputs open_ct_inputs(const Arguments& arguments, Job& /*job*/) {
    CtInputs inputs{.files = open_files(arguments)};
    const io::Scan& files = inputs.files;
    inputs.scan = {files.projections.get(), files.flats.get(), files.darks.get()};
    if (const auto white = arguments.find("--white")) {
        inputs.scan.white = parse_number("--white", *white);
    }
    inputs.geometry = gather_geometry(arguments, files);
    inputs.find_center = arguments.has("--center") ? lower_case(arguments["--center"]) == "auto"
                                                   : !arguments.has("--geometry");
    return inputs;
}

} // namespace reconcl::cli
