#pragma once

#include <numbers>
#include <span>
#include <vector>

namespace reconcl::ct {

constexpr double to_radians(double degrees) { return degrees * std::numbers::pi / 180; }

/// `degrees` brought into [0, period).
[[nodiscard]] double wrap_angle(double degrees, double period);

/// The views that were taken at one angle.
struct Direction {
    double degrees = 0;
    std::vector<std::size_t> views;
};

/// The different angles of a scan on a circle of `period` degrees, in rising order.
[[nodiscard]] std::vector<Direction> distinct_directions(std::span<const double> degrees,
                                                         double period);

} // namespace reconcl::ct
