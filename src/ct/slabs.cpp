#include "ct/slabs.hpp"

#include "ct/slice_rows.hpp"
#include "runtime/integers.hpp"

#include <algorithm>

namespace reconcl::ct {
namespace {

/// Some slices, from some views at a time.
struct Step {
    std::size_t slices;
    std::size_t views;
};

/// From the fastest to the smallest.
std::vector<Step> steps_to_try(const Geometry& geometry) {
    std::vector<Step> steps;
    if (is_planar(geometry)) {
        // Thicker slabs are no faster, and these are whole blocks of the kernels' slices.
        for (const std::size_t slices : {32, 24, 16, 8, 4, 2, 1}) {
            steps.push_back({slices, most_views});
        }
        return steps;
    }
    // The slabs of a cone share rows, which each reads and filters again: thick ones waste least.
    for (const std::size_t slices : {512, 384, 256, 192, 128, 96, 64, 48, 32, 16, 8, 4, 2, 1}) {
        for (const std::size_t views : {64, 32, 16}) {
            steps.push_back({slices, views});
        }
    }
    steps.push_back({1, 2});
    return steps;
}

/// The part of `rows` beyond `before`, whichever way the rows run.
Range rows_beyond(Range rows, Range before) {
    return rows.first < before.first
               ? Range{rows.first, std::min(rows.stop, before.first)}
               : Range{std::clamp(before.stop, rows.first, rows.stop), rows.stop};
}

Slabs cut(const Geometry& geometry, const ReconstructOptions& options, const RowFinder& rows_for,
          Step step) {
    const Range all = options.slices.value_or(Range{0, geometry.volume.size[2]});
    const std::size_t views = geometry.view_count();
    Slabs slabs{.largest_input = {std::min(step.views, views), 0, geometry.detector.columns},
                .largest_output =
                    slab_shape(geometry, options.fbp.region, std::min(step.slices, all.size()))};
    Range before;
    for (std::size_t first = all.first; first < all.stop; first += step.slices) {
        const Range slices{first, std::min(first + step.slices, all.stop)};
        const Range own = rows_for(slices);
        slabs.list.push_back({slices, own, rows_beyond(own, before)});
        slabs.largest_input.rows = std::max(slabs.largest_input.rows, own.size());
        before = own;
    }
    for (std::size_t first = 0; first < views; first += step.views) {
        slabs.batches.push_back({first, std::min(first + step.views, views)});
    }
    return slabs;
}

struct Need {
    std::uint64_t total = 0;
    std::uint64_t largest_array = 0;
};

/// Of the buffers that the host also sees.
Need staging_need(const Context& context, const PreparedScan& scan, const Slabs& slabs) {
    const auto [slices, height, width] = slabs.largest_output;
    const MemoryNeed input =
        ScanFeed::memory_need(context, scan, slabs.largest_input, slabs.input_buffers());
    const std::size_t output = slices * height * width * sizeof(float);
    const std::size_t sides = context.device().shares_host_memory ? 1 : 2;
    return {sides * (input.staged + slabs.output_buffers() * output) + input.device,
            std::max(input.largest_array, output)};
}

Need memory_need(const Context& context, const PreparedScan& scan, const SlabMethod& method,
                 const Slabs& slabs) {
    const Need staging = staging_need(context, scan, slabs);
    const std::uint64_t plan =
        method.memory_bytes(context, {slabs.largest_output.frames, slabs.largest_input.frames});
    return {staging.total + plan, std::max(staging.largest_array, plan)};
}

} // namespace

Slabs plan_slabs(const Context& context, const PreparedScan& scan, const SlabMethod& method,
                 const Geometry& geometry, const ReconstructOptions& options) {
    const DeviceLimits& limits = context.limits();
    const std::uint64_t budget = options.memory_bytes != 0
                                     ? std::min(options.memory_bytes, limits.memory_bytes / 4 * 3)
                                     : std::min(std::uint64_t{2} << 30U, limits.memory_bytes / 2);
    const auto fits = [&](Need need) {
        return need.total <= budget && need.largest_array <= limits.buffer_bytes;
    };
    const RowFinder rows_for(geometry, Coverage(geometry));
    Slabs slabs;
    for (const Step step : steps_to_try(geometry)) {
        slabs = cut(geometry, options, rows_for, step);
        // The first test is much the quicker.
        if (fits(staging_need(context, scan, slabs)) &&
            fits(memory_need(context, scan, method, slabs))) {
            return slabs;
        }
    }
    const std::uint64_t least = memory_need(context, scan, method, slabs).total;
    require(options.memory_bytes == 0 || least <= options.memory_bytes,
            "one slice of this scan needs {}M of memory, which is more than the budget",
            ceil_div(least, 1U << 20U));
    return slabs;
}

} // namespace reconcl::ct
