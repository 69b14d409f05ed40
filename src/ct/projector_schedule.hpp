#pragma once

#include "ct/ray_layout.hpp"

namespace reconcl::ct {

/// The kernels for a scan on a device, and how their work is cut up.
struct ProjectorSchedule {
    std::string_view name; ///< As Projector::schedule gives it.
    std::string file;
    std::string forward;
    std::string transpose;
    Defines defines;
    std::size_t group = 1;
    std::size_t task_rows = 1; ///< Of a forward task.
    std::size_t task_rays = 0; ///< Of each of those rows on a GPU. A CPU's tasks vary in size.
    std::size_t box_side = 0;  ///< Of a transposed task.
    std::size_t box_depth = 0;
    std::size_t cost = 1; ///< Of an update, relative to the planar schedules.
};

[[nodiscard]] ProjectorSchedule choose_schedule(Profile profile, const Defines& tuning,
                                                const RayBounds& bounds);

} // namespace reconcl::ct
