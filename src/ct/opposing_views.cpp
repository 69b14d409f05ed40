#include "ct/opposing_views.hpp"

#include <algorithm>

namespace reconcl::ct {
namespace {

/// Over more degrees than this, features move too far for a straight line between views.
constexpr double widest_step = 3.1;

constexpr double same_degrees = 1e-3;

/// Both ends of a half turn are continued to the middle of the step between them, so that their
/// errors cancel. Comparing the end views as they are would be off by half a step's movement.
std::vector<OpposingViews> meet_at_the_ends(const ViewCircle& circle) {
    std::size_t last = circle.size();
    for (std::size_t i = last; i < 2 * circle.size(); ++i) {
        last = circle.step_after(i) > circle.step_after(last) ? i : last;
    }
    const double gap = circle.step_after(last) - 180;
    const double first_step = circle.step_after(last + 1);
    const double last_step = circle.step_after(last - 1);
    if (gap < 0 || std::max({gap, first_step, last_step}) > widest_step ||
        gap > 6 * std::min(first_step, last_step)) {
        return {};
    }
    return {{circle.line(last + 1, -gap / 2), circle.line(last - 1, last_step + gap / 2)}};
}

} // namespace

Blend ViewCircle::line(std::size_t i, double offset) const {
    const double fraction = offset / step_after(i);
    return {{view(i), 1 - fraction}, {view(i + 1), fraction}};
}

std::pair<std::size_t, double> ViewCircle::locate(double degrees) const {
    const double wanted = wrap_angle(degrees + same_degrees, 360);
    const auto above = std::ranges::upper_bound(directions_, wanted, {}, &Direction::degrees);
    const std::size_t below = static_cast<std::size_t>(above - directions_.begin()) + size() - 1;
    return {below, wrap_angle(wanted - angle(below), 360) - same_degrees};
}

std::optional<Blend> ViewCircle::interpolate(double degrees) const {
    const auto [below, offset] = locate(degrees);
    if (offset <= same_degrees) {
        return Blend{{view(below), 1}};
    }
    return step_after(below) <= widest_step ? std::optional(line(below, offset)) : std::nullopt;
}

Blend ViewCircle::between(double degrees, bool any_step) const {
    const auto [below, offset] = locate(degrees);
    if (any_step || step_after(below) <= 2 * widest_step) {
        return line(below, offset);
    }
    return {{view(2 * offset < step_after(below) ? below : below + 1), 1}};
}

std::vector<OpposingViews> find_opposing_views(std::span<const double> degrees, std::size_t most) {
    const ViewCircle circle(degrees);
    if (circle.size() < 2) {
        return {};
    }
    std::vector<OpposingViews> all;
    for (std::size_t i = 0; i < circle.size(); ++i) {
        if (auto back = circle.interpolate(circle.angle(i) + 180)) {
            all.push_back({{{circle.view(i), 1}}, std::move(*back)});
        }
    }
    if (all.empty()) {
        return meet_at_the_ends(circle);
    }
    // An odd count keeps a full turn from giving each pair twice.
    const std::size_t count = std::min((most - 1) | 1U, all.size());
    std::vector<OpposingViews> spread;
    for (std::size_t i = 0; i < count; ++i) {
        spread.push_back(all[i * all.size() / count]);
    }
    return spread;
}

} // namespace reconcl::ct
