#pragma once

#include "ct/filtered_layout.hpp"
#include "ct/row_schedule.hpp"
#include "ct/slice_rows.hpp"

#include <reconcl/ct/fbp.hpp>
#include <reconcl/fft.hpp>

namespace reconcl::ct {

/// Pads, weights and filters the rows of a slab, in batches small enough to stay in cache from the
/// first step to the last. Geometries have their defaults filled in.
class RampFilter {
public:
    RampFilter(const Context& context, const Geometry& geometry, const Coverage& coverage,
               Filter filter, std::size_t slab_slices);

    [[nodiscard]] static std::size_t memory_bytes(const Context& context, const Geometry& geometry,
                                                  const Coverage& coverage,
                                                  std::size_t slab_slices);

    void run(View<const float> projections, Range rows, View<float> filtered, Range slices);

private:
    FilteredLayout layout_;
    std::size_t detector_columns_;
    std::size_t length_;
    std::size_t batch_;
    RowSchedule schedule_;
    Kernel pad_, apply_response_, unpack_;
    Fft fft_;
    Array<Complex> padded_;
    Array<SliceRows> taps_;
    Array<float> redundancy_;
    Array<float> response_;
    Array<float> view_weights_;
};

} // namespace reconcl::ct
