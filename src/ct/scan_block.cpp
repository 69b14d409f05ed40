#include "ct/scan_block.hpp"

#include "ct/corrections/arcs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>

namespace reconcl::ct {
namespace {

std::size_t calibration_frames(const Scan& scan) {
    return !holds_counts(scan) ? 0 : drifts(scan) ? RawFrames::most_calibrations : 2;
}

Arcs arcs_of(const Scan& scan) { return {scan.projections->stack_shape().frames}; }

/// Of the middle of some views: 0 at the scan's first view, and 1 at its last.
float place_of(Range views, const Scan& scan) {
    const std::size_t last = scan.projections->stack_shape().frames - 1;
    return last == 0
               ? 0.5F
               : static_cast<float>(views.first + views.stop - 1) / static_cast<float>(2 * last);
}

struct Extremes {
    float lowest = std::numeric_limits<float>::max();
    float second = std::numeric_limits<float>::lowest();
    float highest = std::numeric_limits<float>::lowest();

    void add(float sample) {
        lowest = std::min(lowest, sample);
        second = std::max(second, std::min(highest, sample));
        highest = std::max(highest, sample);
    }

    [[nodiscard]] bool has_outlier(double threshold) const {
        return highest - second > threshold * std::abs(second) + 2 * (second - lowest);
    }
};

} // namespace

Scan at_its_end(const Scan& scan) {
    return {.projections = scan.projections,
            .flats = scan.end_flats != nullptr ? scan.end_flats : scan.flats,
            .darks = scan.end_darks != nullptr ? scan.end_darks : scan.darks,
            .white = scan.white};
}

void read_mean(StackReader* frames, double level, Range rows, std::span<float> mean,
               std::optional<double> outlier_threshold) {
    if (frames == nullptr) {
        std::ranges::fill(mean, static_cast<float>(level));
        return;
    }
    const std::size_t count = frames->stack_shape().frames;
    std::vector<double> sums(mean.size());
    std::vector<Extremes> extremes(outlier_threshold && count > 2 ? mean.size() : 0);
    for (std::size_t frame = 0; frame < count; ++frame) {
        frames->read({frame, frame + 1}, rows, mean);
        std::ranges::transform(sums, mean, sums.begin(), std::plus());
        for (std::size_t i = 0; i < extremes.size(); ++i) {
            extremes[i].add(mean[i]);
        }
    }
    for (std::size_t i = 0; i < mean.size(); ++i) {
        const bool drop = !extremes.empty() && extremes[i].has_outlier(*outlier_threshold);
        mean[i] = static_cast<float>((sums[i] - (drop ? extremes[i].highest : 0)) /
                                     static_cast<double>(drop ? count - 1 : count));
    }
}

FlatField RawFrames::flat_field() const {
    const std::size_t size = shape.rows * shape.columns;
    const auto frame = [&](std::size_t index) {
        return index * size < calibration.size() ? calibration.subview(index * size, size)
                                                 : View<const float>();
    };
    return {frame(0), frame(1), frame(2), frame(3), places};
}

void RawFrames::take_logarithm(Corrector& corrector) const {
    if (holds_counts()) {
        corrector.correct(samples, shape, flat_field());
    } else {
        corrector.repair(samples, shape);
    }
}

ScanBlock::ScanBlock(const Context& context, const Scan& scan, StackShape largest,
                     ScanBlockOptions options)
    : context_(context), scan_(scan), largest_(largest), options_(options) {
    const std::size_t frame = largest.rows * largest.columns;
    const auto room_for = [&](std::size_t count) {
        return Frames{context.allocate_staged<float>(count * frame),
                      context.allocate_staged<float>(count)};
    };
    views_ = room_for(largest.frames);
    if (options.has_arcs) {
        arcs_ = room_for(arcs_of(scan).count());
    }
    if (holds_counts(scan)) {
        calibration_ = context.allocate_staged<float>(calibration_frames(scan) * frame);
    }
}

std::size_t ScanBlock::memory_bytes(const Scan& scan, StackShape largest,
                                    ScanBlockOptions options) {
    const std::size_t frames = largest.frames + (options.has_arcs ? arcs_of(scan).count() : 0);
    return ((frames + calibration_frames(scan)) * largest.rows * largest.columns + frames) *
           sizeof(float);
}

void ScanBlock::read_calibration() {
    for (std::size_t i = 0; i < calibration_frames(scan_); ++i) {
        const Scan scan = i < 2 ? scan_ : at_its_end(scan_);
        const bool is_flat = i % 2 == 0;
        read_mean(is_flat ? scan.flats : scan.darks, is_flat ? scan.white.value_or(0) : 0, rows_,
                  calibration_.host().subspan(i * frame_size(), frame_size()),
                  options_.outlier_threshold);
    }
    calibrated_rows_ = rows_;
}

void ScanBlock::read(std::span<const Range> views, Range rows) {
    rows_ = rows;
    views_.count = 0;
    for (const Range run : views) {
        scan_.projections->read(
            run, rows,
            views_.samples.host().subspan(views_.count * frame_size(), run.size() * frame_size()));
        for (std::size_t view = run.first; view < run.stop; ++view) {
            views_.places.host()[views_.count++] = place_of({view, view + 1}, scan_);
        }
    }
    if (rows != calibrated_rows_) {
        read_calibration();
    }
}

void ScanBlock::add_to_arcs(Range views) {
    const Arcs arcs = arcs_of(scan_);
    const std::size_t size = frame_size();
    for (std::size_t view = views.first; view < views.stop; ++view) {
        const std::size_t arc = arcs.arc_of(view);
        const Range members = arcs.views_of(arc);
        const std::span mean = arcs_.samples.host().subspan(arc * size, size);
        if (view == members.first) {
            std::ranges::fill(mean, 0.0F);
            arcs_.places.host()[arc] = place_of(members, scan_);
        }
        const float share = 1 / static_cast<float>(members.size());
        std::ranges::transform(mean, views_.samples.host().subspan((view - views.first) * size),
                               mean.begin(),
                               [share](float sum, float sample) { return sum + share * sample; });
    }
    arcs_.count = arcs.count();
}

void ScanBlock::read_with_arcs(Range views, Range rows) {
    const std::size_t all = arcs_of(scan_).views;
    Range batch;
    while (batch.stop < all) {
        batch = {batch.stop, std::min(batch.stop + largest_.frames, all)};
        read(std::array{batch}, rows);
        add_to_arcs(batch);
    }
    if (batch != views) {
        read(std::array{views}, rows);
    }
}

RawFrames ScanBlock::upload(Frames& frames) {
    const auto front_of = [&](StagedArray<float>& array, std::size_t size) {
        const View<float> front = array.device().first(size);
        if (size > 0) {
            context_.upload(array.host().first(size), front);
        }
        return front;
    };
    return {front_of(frames.samples, frames.count * frame_size()),
            {frames.count, rows_.size(), largest_.columns},
            front_of(calibration_, calibration_frames(scan_) * frame_size()),
            front_of(frames.places, drifts(scan_) ? frames.count : 0)};
}

RawFrames ScanBlock::upload() { return upload(views_); }
RawFrames ScanBlock::upload_arcs() { return upload(arcs_); }

} // namespace reconcl::ct
