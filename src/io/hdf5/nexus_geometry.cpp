#include "ct/angles.hpp"
#include "io/hdf5/layout.hpp"
#include "io/units.hpp"

#include <cmath>

namespace reconcl::io::hdf5 {
namespace {

/// The fields of the groups around a scan's projections.
class Fields {
public:
    Fields(const File& file, const Layout& layout, Scan& scan)
        : file_(&file), layout_(&layout), scan_(&scan) {}

    /// A length in millimetres, without its sign, from the nearest group of a class that has it.
    [[nodiscard]] std::optional<double> length(std::string_view nx_class,
                                               const std::string& field) const {
        const std::string path = find(nx_class, field);
        const std::vector<double> values =
            path.empty() ? std::vector<double>() : file_->read_doubles(path);
        if (values.empty() || !std::isnormal(values.front())) {
            return std::nullopt;
        }
        const std::string units = file_->units(path);
        const LengthUnit unit = find_length_unit(units);
        if (unit == LengthUnit::unknown) {
            scan_->warnings.push_back(fmt::format(
                "{} is left out, since its units, '{}', are not a length", path, units));
            return std::nullopt;
        }
        const double millimetres = std::abs(values.front()) * millimetres_in(unit);
        scan_->notes.emplace_back(path, fmt::format("{:g} mm", millimetres));
        return millimetres;
    }

    [[nodiscard]] std::optional<std::array<double, 2>> pixel(std::string_view nx_class) const {
        const auto across = length(nx_class, "x_pixel_size");
        if (!across) {
            return std::nullopt;
        }
        return std::array{*across, length(nx_class, "y_pixel_size").value_or(*across)};
    }

private:
    /// Another detector's fields do not count, so several that are equally near give none.
    [[nodiscard]] std::string find(std::string_view nx_class, const std::string& field) const {
        std::vector<const Node*> groups;
        std::string scope = layout_->paths.data;
        do {
            scope = parent_of(scope);
            for (const Node& node : layout_->nexus_tree) {
                if (node.nx_class == nx_class && (node.path + '/').starts_with(scope + '/') &&
                    (nx_class == "nxdetector" || file_->has(node.path + '/' + field))) {
                    groups.push_back(&node);
                }
            }
        } while (groups.empty() && scope != entry_of(layout_->paths.data));
        drop_aliases(groups);
        const std::string path = groups.size() == 1 ? groups.front()->path + '/' + field : "";
        return !path.empty() && file_->holds_numbers(path) ? path : "";
    }

    const File* file_;
    const Layout* layout_;
    Scan* scan_;
};

} // namespace

void read_nexus_geometry(const File& file, const Layout& layout, Scan& scan) {
    const Fields fields(file, layout, scan);
    const auto at_detector = fields.pixel("nxdetector");
    const auto at_sample = fields.pixel("nxsample");
    const auto to_detector = fields.length("nxdetector", "distance");
    const auto to_source = fields.length("nxsource", "distance");
    if (!at_detector && !at_sample) {
        return;
    }
    scan.unit = LengthUnit::millimetre;
    const double magnification = to_source && to_detector ? 1 + *to_detector / *to_source : 1;
    ct::Geometry& geometry = scan.geometry;
    std::array<double, 2>& pitch = geometry.detector.pitch;
    pitch = at_sample
                ? *at_sample
                : std::array{(*at_detector)[0] / magnification, (*at_detector)[1] / magnification};

    // A beamline's source is so far away that its beam is parallel.
    const double width = pitch[0] * static_cast<double>(geometry.detector.columns);
    if (to_source && to_detector && width > ct::to_radians(1) * *to_source) {
        geometry.beam = ct::Beam::cone;
        geometry.source_to_axis = *to_source;
        geometry.source_to_detector = *to_source + *to_detector;
        pitch = {pitch[0] * magnification, pitch[1] * magnification};
    }
}

} // namespace reconcl::io::hdf5
