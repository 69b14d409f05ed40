#pragma once

#include <reconcl/ct/geometry.hpp>

#include <span>
#include <vector>

namespace reconcl::ct {

struct AngularWeights {
    std::vector<double> radians; ///< The arc that each view stands for.
    double missing_degrees = 0;  ///< What no view stands for.
};

/// Quadrature weights on a circle of `period` degrees. A view stands for half the gap to each of
/// its neighbours, and repeated views share. A gap far wider than the scan's usual step is not
/// bridged, which would draw streaks, but counted as missing.
[[nodiscard]] AngularWeights weigh_angles(std::span<const double> degrees, double period);

/// Which lines a parallel-beam scan measures, and weights that sum to one on each.
struct Coverage {
    /// `geometry` has its defaults filled in.
    explicit Coverage(const Geometry& geometry);

    /// The share of a column in its line, which may lie beyond the detector.
    [[nodiscard]] double redundancy(double column) const;

    AngularWeights views;
    double radius = 0; ///< Of the scanned circle, in columns.
    /// A full turn with the axis off the middle, whose far side widens the circle.
    bool offset_detector = false;

private:
    double center_;
    double overlap_;  ///< From the axis to the nearer edge, in columns.
    double far_side_; ///< +1 or -1
};

} // namespace reconcl::ct
