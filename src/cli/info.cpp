#include "cli/command.hpp"
#include "cli/ct_inputs.hpp"
#include "cli/options.hpp"
#include "cli/terminal.hpp"
#include "runtime/fail.hpp"
#include "runtime/names.hpp"

#include <reconcl/io.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace reconcl::cli {
namespace {

using Facts = nlohmann::ordered_json;

void add_voxel(Facts& facts, const io::ArrayInfo& info) {
    if (info.voxel) {
        facts["voxel"] = *info.voxel;
        facts["unit"] = symbol_of(info.unit);
    }
}

Facts describe_array(const std::string& path) {
    const io::ArrayInfo info = io::open_array(path)->info();
    constexpr Names<io::SampleKind, 3> kinds{{{io::SampleKind::integer, "integer"},
                                              {io::SampleKind::real, "real"},
                                              {io::SampleKind::complex, "complex"}}};
    Facts facts{{"kind", "array"}, {"shape", info.shape}, {"samples", name_of(kinds, info.kind)}};
    add_voxel(facts, info);
    if (info.range) {
        facts["value_range"] = {info.range->low, info.range->high};
    }
    if (std::filesystem::is_directory(path)) {
        try {
            static_cast<void>(io::open_scan(path));
        } catch (const Error& error) {
            facts["warnings"] = {fmt::format("as projections: {}", with_flags(error.what()))};
        }
    }
    return facts;
}

Facts describe_acquisition(const std::string& path) {
    std::vector<std::string> warnings;
    const mri::Acquisition scan = io::read_acquisition(
        path, [&](LogLevel /*level*/, std::string_view text) { warnings.emplace_back(text); });
    const mri::BartDimensions sizes = mri::bart_dimensions(scan.kspace.shape);
    Facts facts{{"kind", "mri scan"}, {"trajectory", scan.trajectory ? "stored" : "cartesian"}};
    if (scan.trajectory) {
        facts["samples"] = sizes[1];
        facts["readouts"] = sizes[2];
    }
    facts["encoded_size"] =
        scan.trajectory ? x_first(scan.encoded) : Shape(sizes.begin(), sizes.begin() + 3);
    facts["image_size"] = x_first(scan.image);
    facts["coils"] = sizes[3];
    facts["contrasts"] = sizes[mri::contrast_dimension];
    facts["frames"] = sizes[10];
    facts["slices"] = sizes[mri::slice_dimension];
    facts["noise_samples"] = scan.noise.size() / sizes[3];
    facts["separate_calibration"] = !scan.calibration.values.empty();
    add_voxel(facts, {.voxel = scan.voxel, .unit = io::LengthUnit::millimetre});
    if (scan.orientation) {
        facts["orientation"] = {{"center", scan.orientation->center},
                                {"axes", scan.orientation->axes}};
    }
    facts["warnings"] = warnings;
    return facts;
}

void add_angles(Facts& facts, const std::vector<double>& angles) {
    if (!angles.empty()) {
        facts["angles"] = {
            {"count", angles.size()}, {"first", angles.front()}, {"last", angles.back()}};
    }
}

/// Only what is known: a geometry file may leave the sizes and the angles to the data.
void add_geometry(Facts& facts, const ct::Geometry& given) {
    const bool complete = given.detector.columns > 0 && given.view_count() > 0;
    const ct::Geometry geometry = complete ? ct::with_defaults(given) : given;
    const ct::Detector& detector = geometry.detector;
    facts["beam"] = to_string(geometry.beam);
    if (geometry.source_to_axis != 0) {
        facts["source_to_axis"] = geometry.source_to_axis;
        facts["source_to_detector"] = geometry.source_to_detector;
    }
    if (detector.columns > 0) {
        facts["detector"]["size"] = {detector.columns, detector.rows};
    }
    facts["detector"]["pitch"] = detector.pitch;
    if (detector.center_column) {
        facts["detector"]["center_column"] = *detector.center_column;
    }
    if (detector.center_row) {
        facts["detector"]["center_row"] = *detector.center_row;
    }
    if (detector.curved) {
        facts["detector"]["curved"] = true;
    }
    add_angles(facts, geometry.angles);
    if (!geometry.views.empty()) {
        facts["views"] = geometry.views.size();
    }
    if (geometry.volume.size[0] > 0) {
        facts["volume"]["size"] = geometry.volume.size;
    }
    if (geometry.volume.voxel[0] > 0) {
        facts["volume"]["voxel"] = geometry.volume.voxel;
    }
}

void add_frames(Facts& facts, const ct::Scan& scan) {
    if (scan.projections != nullptr) {
        const auto [views, rows, columns] = scan.projections->stack_shape();
        facts["shape"] = {views, rows, columns};
    }
    for (const auto& [name, frames] : {std::pair{"flats", scan.flats},
                                       {"darks", scan.darks},
                                       {"end_flats", scan.end_flats},
                                       {"end_darks", scan.end_darks}}) {
        if (frames != nullptr) {
            facts[name] = frames->stack_shape().frames;
        }
    }
    if (scan.white) {
        facts["white"] = *scan.white;
    }
}

void save_geometry(const Arguments& arguments, const ct::Geometry& geometry) {
    const std::string& path = arguments["--save-geometry"];
    for (const std::string& input : ct_input_files()) {
        require(!arguments.has(input) || !io::would_overwrite(path, arguments[input]),
                "--save-geometry would overwrite {} ({})", input,
                arguments.find(input).value_or(""));
    }
    require(lower_case(path).ends_with(".json"), "--save-geometry: {} must end in .json", path);
    io::OutputFile file(path);
    file.write(io::geometry_text(geometry));
    file.commit();
}

Facts describe_scan(const Arguments& arguments) {
    CtInputs inputs = read_ct_inputs(arguments, false);
    io::Scan& files = inputs.files;
    Facts facts{{"kind", "ct scan"}};
    for (const auto& [name, text] : files.notes) {
        facts["found"][name] = text;
    }
    add_frames(facts, inputs.scan);
    facts["unit"] = symbol_of(files.unit);
    add_geometry(facts, inputs.geometry);
    if (inputs.find_center) {
        facts["detector"]["center_column"] = "auto";
    }
    if (files.alignment != ct::Alignment{}) {
        facts["axis"] = {{"roll", files.alignment.roll}, {"tilt", files.alignment.tilt}};
    }
    const std::size_t views = inputs.geometry.view_count();
    if (views == 0) {
        files.warnings.emplace_back("it has no angles: give them, as in --angles 0:180");
    } else if (files.projections &&
               files.projections->stack_shape() != inputs.geometry.projection_shape()) {
        files.warnings.push_back(fmt::format("the geometry calls for projections of {}",
                                             to_string(inputs.geometry.projection_shape())));
    }
    if (arguments.has("--save-geometry")) {
        require(views > 0, "{} has no angles: give them, as in --angles 0:180", arguments["INPUT"]);
        save_geometry(arguments, ct::with_alignment(inputs.geometry, files.alignment));
        if (inputs.find_center) {
            files.warnings.emplace_back("the axis has not been found, so the saved geometry's "
                                        "center is a guess: give it (--center COLUMN)");
        }
    }
    facts["warnings"] = files.warnings;
    return facts;
}

Facts describe(const Arguments& arguments) {
    const std::string& path = arguments["INPUT"];
    const auto is_given = [&](const Option& flag) {
        return flag.name != "INPUT" && arguments.has(flag.name);
    };
    const bool as_scan =
        std::ranges::any_of(with_ct_input_options({{"--save-geometry"}}), is_given);
    const std::string extension = lower_case(std::filesystem::path(path).extension().string());
    if (extension == ".json") {
        require(!as_scan, "{} is a geometry, which takes no flags but --json", path);
        Facts facts{{"kind", "geometry"}};
        add_geometry(facts, ct::parse_geometry(io::read_text(path)));
        return facts;
    }
    if (!as_scan && (extension == ".txt" || extension == ".csv")) {
        Facts facts{{"kind", "angles"}};
        add_angles(facts, io::read_angles(path));
        return facts;
    }
    const io::Content content = as_scan ? io::Content::scan : io::content_of(path);
    return content == io::Content::scan          ? describe_scan(arguments)
           : content == io::Content::acquisition ? describe_acquisition(path)
                                                 : describe_array(path);
}

/// A file's own text may hold anything, and must not steer the terminal.
std::string text_of(const Facts& value) {
    if (value.is_array()) {
        std::vector<std::string> parts;
        for (const Facts& part : value) {
            parts.push_back(part.is_array() ? '(' + text_of(part) + ')' : text_of(part));
        }
        return fmt::format("{}", fmt::join(parts, ", "));
    }
    std::string text = value.is_number_float() ? fmt::format("{:.8g}", value.get<double>())
                       : value.is_string()     ? value.get<std::string>()
                                               : value.dump();
    std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, '?');
    return text;
}

void print_lines(const Facts& facts, std::string_view indent) {
    for (const auto& item : facts.items()) {
        const std::string name = fmt::format("{}{}", indent, text_of(item.key()));
        if (item.value().is_object()) {
            fmt::print("{}\n", name);
            print_lines(item.value(), "  ");
        } else if (name == "warnings") {
            for (const Facts& warning : item.value()) {
                fmt::print("warning: {}\n", text_of(warning));
            }
        } else {
            fmt::print("{:<20} {}\n", name, text_of(item.value()));
        }
    }
}

void run(const Arguments& arguments) {
    Facts facts = describe(arguments);
    facts.emplace("warnings", Facts::array());
    if (arguments.has("--json")) {
        facts["format_version"] = 1;
        fmt::print("{}\n", facts.dump(2, ' ', false, Facts::error_handler_t::replace));
    } else {
        print_lines(facts, "");
    }
}

} // namespace

Command info_command() {
    std::vector<Option> options = with_ct_input_options(
        {{"--json", "", "Print a JSON object"},
         {"--save-geometry", "FILE.json", "Also write a CT scan's geometry, for --geometry"}});
    options.front().help = "A scan, an array, a geometry or a list of angles";
    return {.name = "info",
            .summary = "Show what is understood of a file, with any flags of a CT scan applied",
            .options = options,
            .run = run};
}

} // namespace reconcl::cli
