#include <reconcl/ct/center.hpp>

#include "ct/angles.hpp"
#include "ct/mirror_axis.hpp"
#include "ct/opposing_views.hpp"
#include "ct/scan_block.hpp"
#include "runtime/fail.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace reconcl::ct {
namespace {

/// For one band of rows, the mean row of each view that was asked for.
using Band = std::map<std::size_t, RowProfile>;

/// Bands spread over the detector's height, since the object may fill only a part of it.
std::vector<Band> read_bands(const Context& context, const Scan& scan,
                             const std::set<std::size_t>& views) {
    const auto [view_count, height, width] = scan.projections->stack_shape();
    const std::size_t band_count = std::min<std::size_t>(height, 8);
    const std::size_t rows = std::min<std::size_t>(height / band_count, 8);
    const StackShape shape{views.size(), rows, width};
    ScanBlock block(context, scan, shape);
    Corrector corrector(context, shape);
    std::vector<Range> runs;
    for (const std::size_t view : views) {
        runs.push_back({view, view + 1});
    }

    std::vector<Band> bands(band_count);
    for (std::size_t band = 0; band < band_count; ++band) {
        const std::size_t first = (2 * band + 1) * height / (2 * band_count) - rows / 2;
        block.read(runs, {first, first + rows});
        const auto samples = context.download(block.line_integrals(corrector));
        auto sample = samples.begin();
        for (const std::size_t view : views) {
            RowProfile& mean = bands[band][view] = RowProfile(width);
            for (std::size_t i = 0; i < rows * width; ++i) {
                mean[i % width] += *sample++ / static_cast<double>(rows);
            }
        }
    }
    return bands;
}

RowProfile blended(const Band& band, const Blend& blend) {
    RowProfile profile(band.begin()->second.size());
    for (const auto& [view, weight] : blend) {
        std::ranges::transform(
            profile, band.at(view), profile.begin(),
            [weight = weight](double sum, double value) { return sum + weight * value; });
    }
    return profile;
}

std::optional<double> center_by_mirroring(const Context& context, const Scan& scan,
                                          const std::vector<OpposingViews>& opposing) {
    std::set<std::size_t> views;
    for (const auto& [front, back] : opposing) {
        for (const Blend& blend : {front, back}) {
            for (const auto& term : blend) {
                views.insert(term.first);
            }
        }
    }
    std::vector<MirroredPair> pairs;
    for (const Band& band : read_bands(context, scan, views)) {
        for (const auto& [front, back] : opposing) {
            pairs.push_back({blended(band, front), blended(band, back)});
        }
    }
    // Only many pairs can be trusted on the thin overlap of an offset detector.
    return find_mirror_axis(std::move(pairs), opposing.size() > 4 ? 0.03 : 0.25);
}

/// The centre of mass of a view above its air level, if both of its edges are air.
std::optional<double> center_of_mass(const RowProfile& profile) {
    const double air = (profile.front() + profile.back()) / 2;
    double mass = 0;
    double moment = 0;
    for (std::size_t column = 0; column < profile.size(); ++column) {
        mass += profile[column] - air;
        moment += (profile[column] - air) * static_cast<double>(column);
    }
    const double edge = std::max(std::abs(profile.front()), std::abs(profile.back()));
    return mass > 0 && edge < 0.1 * std::ranges::max(profile) ? std::optional(moment / mass)
                                                              : std::nullopt;
}

/// Fits center + a cos t + b sin t to the views' centres of mass.
std::optional<double> center_by_mass(const Context& context, const Scan& scan,
                                     const std::vector<double>& angles) {
    const std::vector<Direction> directions = distinct_directions(angles, 360);
    std::set<std::size_t> views;
    for (std::size_t i = 0; i < 64; ++i) {
        views.insert(directions[i * directions.size() / 64].views.front());
    }
    const std::vector<Band> bands = read_bands(context, scan, views);

    // The normal equations, with the right-hand side as a fourth column.
    std::array<std::array<double, 4>, 3> system{};
    for (const std::size_t view : views) {
        RowProfile total(bands.front().at(view).size());
        for (const Band& band : bands) {
            std::ranges::transform(total, band.at(view), total.begin(), std::plus());
        }
        const auto centroid = center_of_mass(total);
        if (!centroid) {
            return std::nullopt;
        }
        const double angle = to_radians(angles[view]);
        const std::array terms{std::cos(angle), std::sin(angle), 1.0, *centroid};
        for (std::size_t i = 0; i < 12; ++i) {
            system[i / 4][i % 4] += terms[i / 4] * terms[i % 4];
        }
    }
    for (std::size_t pivot = 0; pivot < 2; ++pivot) {
        for (std::size_t row = pivot + 1; row < 3; ++row) {
            const double factor = system[row][pivot] / system[pivot][pivot];
            for (std::size_t column = 0; column < 4; ++column) {
                system[row][column] -= factor * system[pivot][column];
            }
        }
    }
    // On a short arc the constant cannot be told from the sine.
    const bool determined = system[2][2] > 1e-3 * static_cast<double>(views.size());
    return determined ? std::optional(system[2][3] / system[2][2]) : std::nullopt;
}

} // namespace

double find_center(const Context& context, const Scan& scan, const Geometry& geometry) {
    check_scan(scan, with_defaults(geometry));
    const auto opposing = find_opposing_views(geometry.angles, 15);
    const auto center = opposing.empty() ? center_by_mass(context, scan, geometry.angles)
                                         : center_by_mirroring(context, scan, opposing);
    if (!center) {
        const auto [lowest, highest] = std::ranges::minmax(geometry.angles);
        fail(ErrorCode::invalid_input,
             "cannot find the rotation axis, because {}: check the angles ({:g} to {:g} degrees), "
             "or give the center (--center)",
             opposing.empty() ? "no two views face each other, and the arc is too short or the "
                                "object reaches the detector's edge"
                              : "opposite views do not mirror each other",
             lowest, highest);
    }
    return *center;
}

} // namespace reconcl::ct
