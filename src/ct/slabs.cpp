#include "ct/slabs.hpp"

#include "ct/scan_block.hpp"
#include "runtime/integers.hpp"

#include <algorithm>

namespace reconcl::ct {
namespace {

Slabs cut(const Geometry& geometry, const ReconstructOptions& options, std::size_t thickness) {
    const Range all = options.slices.value_or(Range{0, geometry.volume.size[2]});
    Slabs slabs{.largest_input = {geometry.angles.size(), 0, geometry.detector.columns},
                .largest_output =
                    slab_shape(geometry, options.fbp.region, std::min(thickness, all.size()))};
    std::size_t rows_done = 0;
    for (std::size_t first = all.first; first < all.stop; first += thickness) {
        const Range slices{first, std::min(first + thickness, all.stop)};
        const Range own = rows_for(geometry, slices);
        const Range rows{own.first - std::min<std::size_t>(own.first, 1),
                         std::min(own.stop + 1, geometry.detector.rows)};
        slabs.list.push_back({slices, rows, {std::max(own.first, rows_done), own.stop}});
        slabs.largest_input.rows = std::max(slabs.largest_input.rows, rows.size());
        rows_done = own.stop;
    }
    return slabs;
}

struct Need {
    std::uint64_t total = 0;
    std::uint64_t largest_array = 0;
};

Need memory_need(const Context& context, const Geometry& geometry, const Slabs& slabs) {
    const auto [slices, height, width] = slabs.largest_output;
    const std::size_t input = ScanBlock::memory_bytes(slabs.largest_input);
    const std::size_t output = slices * height * width * sizeof(float);
    const std::size_t plan = FilteredBackprojector::memory_bytes(context, geometry, slices);
    const std::size_t sides = context.device().shares_host_memory ? 1 : 2;
    return {slabs.buffers() * sides * (input + output) + plan +
                Corrector::memory_bytes(slabs.largest_input),
            std::max({input, output, plan})};
}

} // namespace

Slabs plan_slabs(const Context& context, const Geometry& geometry,
                 const ReconstructOptions& options) {
    const DeviceLimits& limits = context.limits();
    const std::uint64_t budget = options.memory_bytes != 0
                                     ? std::min(options.memory_bytes, limits.memory_bytes / 4 * 3)
                                     : std::min(std::uint64_t{2} << 30U, limits.memory_bytes / 2);
    // Thicker slabs are no faster, and these are whole blocks of the kernels' slices.
    for (const std::size_t thickness : {32, 24, 16, 8, 4, 2}) {
        Slabs slabs = cut(geometry, options, thickness);
        const Need need = memory_need(context, geometry, slabs);
        if (need.total <= budget && need.largest_array <= limits.buffer_bytes) {
            return slabs;
        }
    }
    Slabs slabs = cut(geometry, options, 1);
    const std::uint64_t least = memory_need(context, geometry, slabs).total;
    require(options.memory_bytes == 0 || least <= options.memory_bytes,
            "one slice of this scan needs {}M of memory, which is more than the budget",
            ceil_div(least, 1U << 20U));
    return slabs;
}

} // namespace reconcl::ct
