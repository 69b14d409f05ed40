#include "ct/coverage.hpp"

#include "ct/angles.hpp"
#include "runtime/fail.hpp"

#include <algorithm>
#include <cmath>

namespace reconcl::ct {
namespace {

/// The gap that a typical direction lies in, apart from the widest: a median weighted by width,
/// which clusters of views do not drag down.
double usual_gap(std::vector<double> gaps) {
    std::ranges::sort(gaps);
    gaps.pop_back();
    double half = 0;
    for (const double gap : gaps) {
        half += gap / 2;
    }
    for (const double gap : gaps) {
        half -= gap;
        if (half <= 0) {
            return gap;
        }
    }
    return 0;
}

} // namespace

AngularWeights weigh_angles(std::span<const double> degrees, double period) {
    const std::vector<Direction> directions = distinct_directions(degrees, period);
    const std::size_t count = directions.size();
    std::vector<double> gaps(count);
    for (std::size_t i = 0; i < count; ++i) {
        const double next =
            i + 1 < count ? directions[i + 1].degrees : directions[0].degrees + period;
        gaps[i] = next - directions[i].degrees;
    }

    AngularWeights weights{std::vector<double>(degrees.size())};
    const double usual = count > 1 ? usual_gap(gaps) : 1;
    for (double& gap : gaps) {
        if (gap > std::max(5.0, 6 * usual)) {
            weights.missing_degrees += gap - usual;
            gap = usual;
        }
    }
    for (std::size_t i = 0; i < count; ++i) {
        const double arc = to_radians((gaps[(i + count - 1) % count] + gaps[i]) / 2);
        for (const std::size_t view : directions[i].views) {
            weights.radians[view] = arc / static_cast<double>(directions[i].views.size());
        }
    }
    return weights;
}

Coverage::Coverage(const Geometry& geometry) : center_(*geometry.detector.center_column) {
    require(geometry.beam == Beam::parallel && geometry.views.empty(),
            "filtered back-projection takes only a parallel beam with angles");
    const double left = center_ + 0.5;
    const double right = static_cast<double>(geometry.detector.columns) - left;
    require(left > 0 && right > 0, "the center, {}, must lie on the detector's {} columns", center_,
            geometry.detector.columns);
    overlap_ = std::min(left, right);
    far_side_ = right > left ? 1 : -1;

    views = weigh_angles(geometry.angles, 360);
    const auto [lowest, highest] = std::ranges::minmax(geometry.angles);
    offset_detector =
        views.missing_degrees == 0 && highest - lowest > 270 && std::abs(right - left) > 2;
    if (!offset_detector) {
        views = weigh_angles(geometry.angles, 180);
    }
    radius = offset_detector ? std::max(left, right) : overlap_;
}

double Coverage::redundancy(double column) const {
    if (!offset_detector) {
        return 1;
    }
    // A ray's trust fades to zero at the near edge, as a step would ring after the ramp filter.
    // Elsewhere the two rays of a line count equally, which gives the least noise.
    const double fade = std::min(overlap_, 64.0);
    const auto trust = [&](double offset) {
        const double rise =
            std::sin(to_radians(90) * std::clamp((offset + overlap_) / fade, 0.0, 1.0));
        return rise * rise;
    };
    const double offset = far_side_ * (column - center_);
    return trust(offset) / (trust(offset) + trust(-offset));
}

} // namespace reconcl::ct
