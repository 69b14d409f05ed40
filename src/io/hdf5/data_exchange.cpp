// CT scans in the DataExchange layout.
#include "io/formats.hpp"
#include "io/hdf5/file.hpp"
#include "io/scan_array.hpp"
#include "io/text.hpp"

#include <cmath>
#include <numbers>

namespace reconcl::io {
namespace {

using std::numbers::pi;

constexpr const char* theta_path = "/exchange/theta";
constexpr const char* flats_path = "/exchange/data_white";
constexpr const char* darks_path = "/exchange/data_dark";

/// Follows a 3-D dataset's `axes` attribute, which is theta:y:x unless it says otherwise.
std::unique_ptr<StackReader> in_view_order(const hdf5::File& file, const std::string& name,
                                           std::unique_ptr<StackReader> stack) {
    const std::string axes = file.text(name, "axes");
    const auto names = split(axes, ":, ");
    if (names.size() != 3 || (names[0] != "x" && names[0] != "y" && names[1] != "x")) {
        return stack;
    }
    if (names[0] != "y" || names[2] != "x") {
        refuse(file.label(name), "its axes are {}; only theta:y:x and y:theta:x are read", axes);
    }
    return exchange_rows_and_frames(std::move(stack));
}

/// As degrees, a span near a half or a whole turn in radians would be no scan at all.
bool are_radians(const hdf5::File& file, double span) {
    constexpr double least_degrees = 30;
    const std::string units = file.text(theta_path, "units");
    if (units.starts_with("deg") || units == "\u00b0" || units.starts_with("rad")) {
        return units.starts_with("rad");
    }
    if (!units.empty()) {
        refuse(file.label(theta_path), "its units are '{}', not degrees or radians", units);
    }
    const bool radians = span >= 0.8 * pi && span <= 2.2 * pi;
    if (!radians && span < least_degrees) {
        refuse(file.label(theta_path),
               "it spans {:.4g}, which may be degrees or radians; give it a 'units' attribute",
               span);
    }
    return radians;
}

std::vector<double> read_theta(const hdf5::File& file, std::size_t views) {
    std::vector<double> angles = file.read_doubles(theta_path);
    if (angles.size() != views) {
        refuse(file.label(theta_path), "it has {} angles for {} views", angles.size(), views);
    }
    if (!std::ranges::all_of(angles, [](double angle) { return std::isfinite(angle); })) {
        refuse(file.label(theta_path), "not all of its angles are finite");
    }
    const auto [least, most] = std::ranges::minmax(angles);
    if (least == most) {
        return views == 1 ? angles : std::vector<double>(); // The stage was not recorded.
    }
    if (are_radians(file, most - least)) {
        for (double& angle : angles) {
            angle *= 180 / pi;
        }
    }
    return angles;
}

} // namespace

std::unique_ptr<StackReader> open_hdf5_calibration(const Path& path, Calibration which) {
    const hdf5::File file(path);
    const char* own = which == Calibration::flats ? flats_path : darks_path;
    const bool labelled = file.has(flats_path) || file.has(darks_path);
    if (labelled && !file.has(own)) {
        refuse(path, "it has no {}", own);
    }
    const std::string name = labelled ? own : file.main_dataset();
    return in_view_order(file, name, file.open(name));
}

Scan open_hdf5_scan(const Path& path, StoredAngles angles) {
    const hdf5::File file(path);
    const std::string data = file.main_dataset();
    Scan scan = as_scan(file.label(data), file.open(data));
    if (!scan.is_sinogram) {
        scan.projections = in_view_order(file, data, std::move(scan.projections));
    }
    const StackShape shape = scan.projections->stack_shape();
    for (const auto& [name, frames] :
         {std::pair{flats_path, &scan.flats}, std::pair{darks_path, &scan.darks}}) {
        if (file.has(name)) {
            *frames =
                as_calibration(file.label(name), in_view_order(file, name, file.open(name)), shape);
        }
    }
    if (angles == StoredAngles::read && file.has(theta_path)) {
        scan.angles = read_theta(file, shape.frames);
    }
    return scan;
}

} // namespace reconcl::io
