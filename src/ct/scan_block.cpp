#include "ct/scan_block.hpp"

#include "runtime/fail.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

namespace reconcl::ct {
namespace {

bool holds_counts(const Scan& scan) { return scan.flats != nullptr || scan.white.has_value(); }

void check_frames(std::string_view name, const StackReader* frames, StackShape projections) {
    if (frames == nullptr) {
        return;
    }
    const StackShape shape = frames->stack_shape();
    if (shape.frames == 0 || shape.rows != projections.rows ||
        shape.columns != projections.columns) {
        fail(ErrorCode::invalid_input, "the {} are {}, which does not fit projections of {}", name,
             to_string(shape), to_string(projections));
    }
}

/// The mean of all frames, or `level` if there are none.
void read_mean(StackReader* frames, double level, Range rows, std::span<float> mean) {
    std::vector<double> sums(mean.size(), frames != nullptr ? 0 : level);
    const std::size_t count = frames != nullptr ? frames->stack_shape().frames : 1;
    for (std::size_t frame = 0; frames != nullptr && frame < count; ++frame) {
        frames->read({frame, frame + 1}, rows, mean);
        std::ranges::transform(sums, mean, sums.begin(), std::plus());
    }
    std::ranges::transform(sums, mean.begin(), [&](double sum) {
        return static_cast<float>(sum / static_cast<double>(count));
    });
}

/// Flats that are blank, or were swapped with the darks, would give a volume of zeros.
void check_open_beam(const Scan& scan, StackShape shape) {
    // The first row nearly always settles it.
    for (const std::size_t rows : {std::size_t{1}, shape.rows}) {
        std::vector<float> flat(rows * shape.columns);
        std::vector<float> dark(flat.size());
        read_mean(scan.flats, scan.white.value_or(0), {0, rows}, flat);
        read_mean(scan.darks, 0, {0, rows}, dark);
        if (!std::ranges::equal(flat, dark, std::not_fn(std::greater()))) {
            return;
        }
    }
    fail(ErrorCode::invalid_input,
         "no pixel of the open beam is brighter than the dark level: check that the flats or white "
         "level and the darks are not blank or swapped");
}

} // namespace

void check_scan(const Scan& scan, const Geometry& geometry) {
    require(scan.projections != nullptr, "the scan has no projections");
    const StackShape shape = scan.projections->stack_shape();
    if (shape.rows != geometry.detector.rows || shape.columns != geometry.detector.columns) {
        fail(ErrorCode::invalid_input,
             "detector.size is {} columns by {} rows, but the projections have {} by {}",
             geometry.detector.columns, geometry.detector.rows, shape.columns, shape.rows);
    }
    if (shape.frames != geometry.view_count()) {
        fail(ErrorCode::invalid_input, "there are {} {}, but the projections ({}) have {} views",
             geometry.view_count(), geometry.views.empty() ? "angles" : "entries in views",
             to_string(shape), shape.frames);
    }
    check_frames("flats", scan.flats, shape);
    check_frames("darks", scan.darks, shape);
    require(scan.flats == nullptr || !scan.white, "give either flats or a white level, not both");
    require(!scan.white || (*scan.white > 0 && std::isfinite(*scan.white)),
            "the white level must be positive");
    if (!holds_counts(scan) && (scan.darks != nullptr || scan.projections->holds_integers())) {
        fail(ErrorCode::invalid_input,
             "the projections {}, so they are raw counts: give flats (--flats) or a white level "
             "(--white)",
             scan.darks != nullptr ? "come with darks" : "are integers");
    }
    if (holds_counts(scan)) {
        check_open_beam(scan, shape);
    }
}

void check_some_pixel_lives(const Scan& scan) {
    const StackShape shape = scan.projections->stack_shape();
    const auto lives = [&](float sample, float dark) {
        return std::isfinite(sample) && (!holds_counts(scan) || sample > dark);
    };
    // The first row of the first view nearly always settles it.
    for (const auto& [views, rows] :
         {std::array<std::size_t, 2>{1, 1}, std::array{shape.frames, shape.rows}}) {
        std::vector<float> frame(rows * shape.columns);
        std::vector<float> dark(frame.size());
        read_mean(scan.darks, 0, {0, rows}, dark);
        for (std::size_t view = 0; view < views; ++view) {
            scan.projections->read({view, view + 1}, {0, rows}, frame);
            if (!std::ranges::equal(frame, dark, std::not_fn(lives))) {
                return;
            }
        }
    }
    fail(ErrorCode::invalid_input, "every pixel of the projections is {}",
         holds_counts(scan) ? "at or below the dark level, or not finite: check that they are raw "
                              "counts, and that the darks belong to them"
                            : "NaN or infinite");
}

ScanBlock::ScanBlock(const Context& context, const Scan& scan, StackShape largest)
    : context_(context), scan_(scan), shape_(largest),
      samples_(context.allocate_staged<float>(largest.frames * largest.rows * largest.columns)),
      calibration_(context.allocate_staged<float>(2 * largest.rows * largest.columns)) {}

std::size_t ScanBlock::memory_bytes(StackShape largest) {
    return (largest.frames + 2) * largest.rows * largest.columns * sizeof(float);
}

void ScanBlock::read(std::span<const Range> views, Range rows) {
    const std::size_t frame = rows.size() * shape_.columns;
    shape_.rows = rows.size();
    shape_.frames = 0;
    for (const Range run : views) {
        scan_.projections->read(run, rows,
                                samples_.host().subspan(shape_.frames * frame, run.size() * frame));
        shape_.frames += run.size();
    }
    if (holds_counts(scan_) && rows != calibrated_rows_) {
        calibrated_rows_ = rows;
        read_mean(scan_.flats, scan_.white.value_or(0), rows, calibration_.host().first(frame));
        read_mean(scan_.darks, 0, rows, calibration_.host().subspan(frame, frame));
    }
}

View<const float> ScanBlock::line_integrals(Corrector& corrector) {
    const std::size_t frame = shape_.rows * shape_.columns;
    const View<float> block = samples_.device().first(shape_.frames * frame);
    context_.upload(samples_.host().first(block.size()), block);
    if (holds_counts(scan_)) {
        const View<float> means = calibration_.device().first(2 * frame);
        context_.upload(calibration_.host().first(means.size()), means);
        corrector.correct(block, shape_, means.first(frame), means.subview(frame, frame));
    } else {
        corrector.repair(block, shape_);
    }
    return block;
}

} // namespace reconcl::ct
