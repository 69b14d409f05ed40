#include "operators/nufft/gridder.hpp"

#include "runtime/integers.hpp"
#include "runtime/planning.hpp"

#include <algorithm>

namespace reconcl::detail {

Gridder::Gridder(const Context& context, const GriddingLayout& layout)
    : context_(context), layout_(layout), polynomials_(context.upload(layout.window.polynomials())),
      spare_tiles_(context.allocate<Complex>(layout.spare_size())) {
    const Defines tuning = context.tuning("gridding");
    const std::size_t width = layout.window.width();
    Defines defines{{"LANES", tuning.at("LANES")},         {"RANK", to_int(layout.grid.rank)},
                    {"COILS", to_int(layout.grid.coils)},  {"TILE_X", to_int(layout.tile[0])},
                    {"TILE_Y", to_int(layout.tile[1])},    {"TILE_Z", to_int(layout.tile[2])},
                    {"FRACTION_BITS", Bins::fraction_bits}};
    defines.merge(layout.window.defines());

    const bool in_groups = tuning.at("LANES") == 1;
    if (in_groups) {
        // Spreading has work for one work-item for each coil and cell of a footprint.
        const std::size_t updates =
            layout.grid.coils * element_count(Shape(layout.grid.rank, width));
        const std::size_t turns = ceil_div(updates, tuned_size(tuning, "GROUP"));
        group_size_ = std::max<std::size_t>(64, round_up(ceil_div(updates, turns), 32));
        defines["GROUP"] = to_int(group_size_);
        defines["STAGE"] = 32;
    }
    const std::string schedule = in_groups ? "groups" : "lanes";
    const Program program = context.program("gridding/" + schedule + ".cl", defines);
    interpolate_ = program.kernel("interpolate_" + schedule);
    spread_ = program.kernel("spread_" + schedule);
}

Grid Gridder::launch_grid(Range tasks, std::size_t coils) const {
    return {.items = {tasks.size() * group_size_, ceil_div(coils, layout_.grid.coils)},
            .group = {group_size_}};
}

void Gridder::interpolate(const Bins& bins, View<const Complex> grid, View<const float> weights,
                          View<Complex> samples) const {
    const std::size_t coils = samples.size() / layout_.points;
    for (const Range batch : bins.batches()) {
        interpolate_(launch_grid(batch, coils), bins.tasks(batch), bins.points(), polynomials_,
                     grid, as_int4(layout_.grid.sizes), weights, weights.empty() ? 0 : 1, samples,
                     layout_.points, to_int(coils));
    }
}

void Gridder::spread(const Bins& bins, View<const Complex> samples, View<const float> weights,
                     View<Complex> grid) {
    const std::size_t coils = samples.size() / layout_.points;
    context_.zero(grid);
    for (const Range round : bins.rounds()) {
        spread_(launch_grid(round, coils), bins.tasks(round), bins.points(), polynomials_, grid,
                as_int4(layout_.grid.sizes), weights, weights.empty() ? 0 : 1, samples,
                layout_.points, to_int(coils), spare_tiles_,
                round.first < bins.surplus_tasks() ? to_int(round.first) : -1);
    }
}

std::size_t Gridder::memory_bytes() const { return bytes_of(polynomials_, spare_tiles_); }

} // namespace reconcl::detail
