#include "ct/ramp_filter.hpp"

#include "ct/filter_response.hpp"

#include <algorithm>
#include <numbers>

namespace reconcl::ct {
namespace {

/// Twice the greatest distance from a measured column to a used one, so that nothing wraps round.
std::size_t padded_length(const Geometry& geometry, const Coverage& coverage) {
    const auto diameter = static_cast<std::size_t>(std::ceil(2 * coverage.radius));
    const std::size_t least = std::max(2 * std::max(geometry.detector.columns, diameter),
                                       FilteredLayout(geometry, coverage).columns);
    return FilteredLayout::lanes * next_fast_size(ceil_div(least, FilteredLayout::lanes));
}

std::size_t batch_rows(const Context& context, std::size_t length, std::size_t views,
                       std::size_t slices) {
    const std::size_t in_cache =
        tuned_size(context.tuning("ct_rows"), "BATCH_KB") * 1024 / (length * sizeof(Complex));
    // At most a quarter of the slab, so that the memory of a small slab stays small.
    const std::size_t quarter = ceil_div(ceil_div(views, 2) * slices, 4);
    return round_up(std::clamp<std::size_t>(in_cache, 1, quarter), 2 * FilteredLayout::lanes);
}

/// The real parts, then the imaginary parts. A phase ramp moves `first_column` to the row's start.
std::vector<float> shifted_response(Filter filter, std::size_t length, double first_column) {
    const std::vector<double> gains = filter_response(filter, length);
    const auto count = static_cast<double>(length);
    std::vector<float> parts(2 * length);
    for (std::size_t k = 0; k < length; ++k) {
        const double phase = 2 * std::numbers::pi * static_cast<double>(k) * first_column / count;
        parts[k] = static_cast<float>(gains[k] * std::cos(phase) / count);
        parts[length + k] = static_cast<float>(gains[k] * std::sin(phase) / count);
    }
    return parts;
}

} // namespace

RampFilter::RampFilter(const Context& context, const Geometry& geometry, const Coverage& coverage,
                       Filter filter, std::size_t slab_slices)
    : layout_(geometry, coverage), detector_columns_(geometry.detector.columns),
      length_(padded_length(geometry, coverage)),
      batch_(batch_rows(context, length_, layout_.views, slab_slices)),
      schedule_(context, "ct/filter_rows.cl"), pad_(schedule_.kernel("pad_rows")),
      apply_response_(schedule_.kernel("apply_response")), unpack_(schedule_.kernel("unpack_rows")),
      fft_(context, {batch_, length_}, {1}), padded_(context.allocate<Complex>(batch_ * length_)),
      response_(context.upload(shifted_response(filter, length_, layout_.first_column))) {
    std::vector<SliceRows> taps(geometry.volume.size[2]);
    for (std::size_t slice = 0; slice < taps.size(); ++slice) {
        taps[slice] = rows_of_slice(geometry, slice);
    }
    taps_ = context.upload(taps);

    std::vector<float> shares(length_);
    for (std::size_t i = 0; i < length_; ++i) {
        const bool wraps_left = 2 * i >= length_ + detector_columns_;
        const double column =
            static_cast<double>(i) - (wraps_left ? static_cast<double>(length_) : 0);
        shares[i] = static_cast<float>(coverage.redundancy(column));
    }
    redundancy_ = context.upload(shares);

    std::vector<float> weights(layout_.views);
    std::ranges::transform(coverage.views.radians, weights.begin(), [&](double arc) {
        return static_cast<float>(arc / geometry.detector.pitch[0]);
    });
    view_weights_ = context.upload(weights);
}

std::size_t RampFilter::memory_bytes(const Context& context, const Geometry& geometry,
                                     const Coverage& coverage, std::size_t slab_slices) {
    const std::size_t length = padded_length(geometry, coverage);
    const std::size_t views = geometry.angles.size();
    // The FFT may hold a batch of its own, and tables of a few rows.
    const std::size_t rows = 2 * batch_rows(context, length, views, slab_slices) + 8;
    return rows * (length + 16) * sizeof(Complex) + views * sizeof(float) +
           geometry.volume.size[2] * sizeof(SliceRows);
}

void RampFilter::run(View<const float> projections, Range rows, View<float> filtered,
                     Range slices) {
    const int views = to_int(layout_.views);
    const int length = to_int(length_);
    const int slice_count = to_int(slices.size());
    const auto taps = taps_.view().subview(slices.first, slices.size());

    const std::size_t pairs = ceil_div(layout_.views, 2) * slices.size();
    for (std::size_t first = 0; first < pairs; first += batch_) {
        pad_(schedule_.grid(batch_), projections, views, to_int(rows.first), to_int(rows.size()),
             to_int(detector_columns_), taps, slice_count, redundancy_, first, padded_, length);
        fft_.forward(padded_);
        apply_response_(schedule_.grid(batch_), padded_, length, response_);
        fft_.inverse(padded_);
        unpack_(schedule_.grid(std::min(batch_, pairs - first)), padded_, length, first, views,
                slice_count, view_weights_, filtered, to_int(layout_.columns));
    }
}

} // namespace reconcl::ct
