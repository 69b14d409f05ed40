#pragma once

#include "ct/filtered_layout.hpp"

#include <reconcl/ct/fbp.hpp>

namespace reconcl::ct {

/// Sums filtered rows into slices, by the schedule of cl/backproject/ that suits the device and the
/// voxel size.
class ParallelBackprojector {
public:
    /// `geometry` has its defaults filled in.
    ParallelBackprojector(const Context& context, const Geometry& geometry,
                          const Coverage& coverage, Interpolation interpolation, Region region);

    void run(View<const float> filtered, View<float> slab, std::size_t slices) const;

private:
    /// Slab in cl/backproject/parallel.cl.
    struct SlabArgument {
        int width, height, slices, views, columns;
        float origin_x, origin_y, center, inverse_radius_x, inverse_radius_y;
    };

    SlabArgument slab_{};
    Kernel kernel_;
    Array<float> steps_;
    std::size_t tiles_ = 0;
    std::size_t block_slices_ = 0;
    std::size_t group_ = 0;
    std::size_t tasks_per_launch_ = 0;
};

} // namespace reconcl::ct
