#include <reconcl/ct/fbp.hpp>

#include "ct/parallel_backprojector.hpp"
#include "ct/ramp_filter.hpp"
#include "runtime/names.hpp"

namespace reconcl::ct {
namespace {

constexpr Names<Filter, 7> filter_names{{{Filter::ramp, "ramp"},
                                         {Filter::shepp_logan, "shepp-logan"},
                                         {Filter::cosine, "cosine"},
                                         {Filter::hamming, "hamming"},
                                         {Filter::hann, "hann"},
                                         {Filter::ramp, "ram-lak"},
                                         {Filter::shepp_logan, "shepp_logan"}}};

constexpr Names<Interpolation, 2> interpolation_names{
    {{Interpolation::linear, "linear"}, {Interpolation::nearest, "nearest"}}};

Region region_of(const Volume& volume, const std::optional<Region>& asked) {
    const auto [width, height, depth] = volume.size;
    const Region region = asked.value_or(Region{{0, width}, {0, height}});
    require(region.x.size() > 0 && region.x.stop <= width && region.y.size() > 0 &&
                region.y.stop <= height,
            "the region {}:{},{}:{} must be a part of the {} x {} slice that is not empty",
            region.x.first, region.x.stop, region.y.first, region.y.stop, width, height);
    return region;
}

std::size_t slices_per_run(const Geometry& geometry, std::size_t slab_slices) {
    const std::size_t depth = geometry.volume.size[2];
    return slab_slices == 0 ? depth : std::min(slab_slices, depth);
}

} // namespace

Filter filter_named(std::string_view name) { return value_named(filter_names, name, "filter"); }

Interpolation interpolation_named(std::string_view name) {
    return value_named(interpolation_names, name, "interpolation");
}

std::string_view to_string(Filter filter) { return name_of(filter_names, filter); }

std::string_view to_string(Interpolation interpolation) {
    return name_of(interpolation_names, interpolation);
}

StackShape slab_shape(const Geometry& geometry, const std::optional<Region>& region,
                      std::size_t slices) {
    const Region part = region_of(with_defaults(geometry).volume, region);
    return {slices, part.y.size(), part.x.size()};
}

struct FilteredBackprojector::Stages {
    Geometry geometry;
    Region region;
    std::size_t slab_slices;
    ScanCoverage coverage;
    RampFilter filter;
    ParallelBackprojector backprojector;
    Array<float> filtered;
};

FilteredBackprojector::FilteredBackprojector(const Context& context, const Geometry& geometry,
                                             const FbpOptions& options, std::size_t slab_slices) {
    const Geometry full = with_defaults(geometry);
    const Region region = region_of(full.volume, options.region);
    const std::size_t slices = slices_per_run(full, slab_slices);
    const Coverage coverage(full);
    const FilteredLayout layout(full, coverage);
    stages_ =
        std::make_unique<Stages>(Stages{full,
                                        region,
                                        slices,
                                        {coverage.radius * full.detector.pitch[0],
                                         coverage.views.missing_degrees, coverage.offset_detector},
                                        {context, full, coverage, options.filter, slices},
                                        {context, full, coverage, options.interpolation, region},
                                        context.allocate<float>(layout.size(slices))});
    context.zero(
        stages_->filtered.view().subview(layout.size(slices) - layout.size(0), layout.size(0)));
}

FilteredBackprojector::FilteredBackprojector(FilteredBackprojector&&) noexcept = default;
FilteredBackprojector& FilteredBackprojector::operator=(FilteredBackprojector&&) noexcept = default;
FilteredBackprojector::~FilteredBackprojector() = default;

std::size_t FilteredBackprojector::memory_bytes(const Context& context, const Geometry& geometry,
                                                std::size_t slab_slices) {
    const Geometry full = with_defaults(geometry);
    const std::size_t slices = slices_per_run(full, slab_slices);
    const Coverage coverage(full);
    return (FilteredLayout(full, coverage).size(slices) + 2 * full.angles.size()) * sizeof(float) +
           RampFilter::memory_bytes(context, full, coverage, slices);
}

const ScanCoverage& FilteredBackprojector::coverage() const noexcept { return stages_->coverage; }

void FilteredBackprojector::run(View<const float> projections, View<float> volume) {
    const Geometry& geometry = stages_->geometry;
    run(projections, {0, geometry.detector.rows}, volume, {0, geometry.volume.size[2]});
}

void FilteredBackprojector::run(View<const float> projections, Range rows, View<float> slab,
                                Range slices) {
    auto& [geometry, region, slab_slices, coverage, filter, backprojector, filtered] = *stages_;
    const Range needed = rows_for(geometry, slices);
    require(slices.size() <= slab_slices, "FBP: the plan is for {} slices at a time, not {}",
            slab_slices, slices.size());
    require(rows.first <= needed.first && needed.stop <= rows.stop,
            "FBP: the slices {}:{} need the rows {}:{}, not {}:{}", slices.first, slices.stop,
            needed.first, needed.stop, rows.first, rows.stop);
    require_size("FBP: the projections", projections.size(),
                 element_count({geometry.angles.size(), rows.size(), geometry.detector.columns}));
    require_size("FBP: the volume", slab.size(), slices.size() * region.y.size() * region.x.size());

    filter.run(projections, rows, filtered, slices);
    backprojector.run(filtered, slab, slices.size());
}

} // namespace reconcl::ct
