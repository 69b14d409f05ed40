#include "ct/ramp_filter.hpp"

#include "ct/filter_response.hpp"
#include "ct/ray_weights.hpp"

#include <algorithm>
#include <numbers>

namespace reconcl::ct {
namespace {

/// Twice the greatest distance from a measured column to a used one, so that nothing wraps round.
std::size_t padded_length(const Geometry& geometry, const Coverage& coverage) {
    const auto diameter = static_cast<std::size_t>(std::ceil(2 * coverage.reach));
    const std::size_t least = std::max(2 * std::max(geometry.detector.columns, diameter),
                                       FilteredLayout(coverage).columns);
    return FilteredLayout::lanes * next_fast_size(ceil_div(least, FilteredLayout::lanes));
}

std::size_t batch_rows(const Context& context, std::size_t length, std::size_t views,
                       std::size_t slices) {
    const std::size_t in_cache =
        tuned_size(context.tuning("ct_rows"), "BATCH_KB") * 1024 / (length * sizeof(Complex));
    // At most a quarter of the slab, so that the memory of a small slab stays small.
    const std::size_t pairs = ceil_div(views, 2) * slices;
    return round_up(std::clamp<std::size_t>(in_cache, 1, ceil_div(pairs, 4)),
                    2 * FilteredLayout::lanes);
}

std::size_t line_count(const Geometry& geometry) {
    return is_planar(geometry) ? geometry.volume.size[2] : geometry.detector.rows;
}

/// The real parts, then the imaginary parts. A phase ramp moves `first_column` to the row's start.
std::vector<float> shifted_response(const Geometry& geometry, Filter filter, std::size_t length,
                                    double first_column) {
    const std::vector<double> gains =
        filter_response(filter, length, geometry.detector.curved ? 1 / arc_columns(geometry) : 0);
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
                       Filter filter, std::size_t batch_views, std::size_t batch_lines)
    : layout_(coverage), detector_columns_(geometry.detector.columns),
      length_(padded_length(geometry, coverage)),
      batch_(batch_rows(context, length_, batch_views, batch_lines)),
      schedule_(context, "ct/filter_rows.cl"), pad_(schedule_.kernel("pad_rows")),
      apply_response_(schedule_.kernel("apply_response")), unpack_(schedule_.kernel("unpack_rows")),
      fft_(context, {batch_, length_}, {1}), padded_(context.allocate<Complex>(batch_ * length_)),
      response_(context.upload(shifted_response(geometry, filter, length_, layout_.first_column))) {
    std::vector<SliceRows> taps(line_count(geometry));
    for (std::size_t line = 0; line < taps.size(); ++line) {
        const auto row = static_cast<float>(line);
        taps[line] =
            is_planar(geometry) ? rows_of_slice(geometry, line) : SliceRows{row, row, 1, 0};
    }
    taps_ = context.upload(taps);

    const RayWeights weights(geometry, coverage, length_);
    shares_ = context.upload(weights.shares);
    view_weights_ = context.upload(weights.views);
    if (!weights.tangents.empty()) {
        tangents_ = context.upload(weights.tangents);
    }
}

std::size_t RampFilter::memory_bytes(const Context& context, const Geometry& geometry,
                                     const Coverage& coverage, std::size_t batch_views,
                                     std::size_t batch_lines) {
    const std::size_t length = padded_length(geometry, coverage);
    // The FFT may hold a batch of its own, and tables of a few rows.
    const std::size_t rows = 2 * batch_rows(context, length, batch_views, batch_lines) + 8 +
                             RayWeights::share_rows(geometry, coverage) / 2;
    return rows * (length + 16) * sizeof(Complex) +
           geometry.view_count() * (sizeof(float) + sizeof(Tangents)) +
           line_count(geometry) * sizeof(SliceRows);
}

void RampFilter::run(View<const float> projections, Range rows, View<const int> ids,
                     View<float> filtered, Range lines) {
    const int views = to_int(ids.size());
    const int length = to_int(length_);
    const int count = to_int(lines.size());
    const auto taps = taps_.view().subview(lines.first, lines.size());

    const std::size_t pairs = ceil_div(ids.size(), 2) * lines.size();
    for (std::size_t first = 0; first < pairs; first += batch_) {
        pad_(schedule_.grid(batch_), projections, views, to_int(rows.first), to_int(rows.size()),
             to_int(detector_columns_), taps, count, ids, shares_,
             shares_.size() > length_ ? length : 0, tangents_, tangents_.empty() ? 0 : 1, first,
             padded_, length);
        fft_.forward(padded_);
        apply_response_(schedule_.grid(batch_), padded_, length, response_);
        fft_.inverse(padded_);
        unpack_(schedule_.grid(std::min(batch_, pairs - first)), padded_, length, first, views,
                count, ids, view_weights_, filtered, to_int(layout_.columns));
    }
}

} // namespace reconcl::ct
