#include <reconcl/ct/reconstruct.hpp>

#include "ct/scan_block.hpp"
#include "ct/slabs.hpp"
#include "runtime/fail.hpp"

#include <reconcl/ct/center.hpp>

#include <future>

namespace reconcl::ct {
namespace {

class Pipeline {
public:
    Pipeline(const Context& context, const Scan& scan, const ReconstructOptions& options,
             ReconstructReport& report)
        : context_(context), report_(report), slabs_(plan_slabs(context, report.geometry, options)),
          corrector_(context, slabs_.largest_input),
          fbp_(context, report.geometry, options.fbp, slabs_.largest_output.frames),
          slice_size_(slabs_.largest_output.rows * slabs_.largest_output.columns) {
        for (std::size_t i = 0; i < slabs_.buffers(); ++i) {
            inputs_.emplace_back(context, scan, slabs_.largest_input);
            outputs_.push_back(
                context.allocate_staged<float>(slabs_.largest_output.frames * slice_size_));
        }
        report.coverage = fbp_.coverage();
        report.slab_slices = slabs_.largest_output.frames;
    }

    void run(StackWriter& volume, const Progress& progress) {
        const std::size_t count = slabs_.list.size();
        // A future waits for its thread when it is destroyed, so an error leaves none running.
        std::future<void> writing;
        std::future<void> reading = start_reading(0);
        for (std::size_t i = 0; i < count; ++i) {
            report_progress(progress, "reconstructing",
                            static_cast<double>(i) / static_cast<double>(count));
            reading.get();
            if (i + 1 < count) {
                reading = start_reading(i + 1);
            }
            const std::span<const float> slab = compute(i);
            if (writing.valid()) {
                writing.get();
            }
            writing = start_writing(i, slab, volume);
        }
        writing.get();
        report_progress(progress, "reconstructing", 1);
    }

private:
    std::future<void> start_reading(std::size_t i) {
        return std::async(std::launch::async, [this, i, &seconds = report_.seconds["read"]] {
            const ScopedTimer timer(seconds);
            const std::array all_views{Range{0, slabs_.largest_input.frames}};
            inputs_[i % inputs_.size()].read(all_views, slabs_.list[i].rows);
        });
    }

    std::span<const float> compute(std::size_t i) {
        const auto& [slices, rows, new_rows] = slabs_.list[i];
        View<const float> projections;
        {
            const ScopedTimer timer(report_.seconds["correct"]);
            projections = inputs_[i % inputs_.size()].line_integrals(corrector_);
            report_.repaired_pixels += corrector_.repaired_pixels(
                {new_rows.first - rows.first, new_rows.stop - rows.first});
        }
        const ScopedTimer timer(report_.seconds["reconstruct"]);
        StagedArray<float>& output = outputs_[i % outputs_.size()];
        const View<float> slab = output.device().first(slices.size() * slice_size_);
        fbp_.run(projections, rows, slab, slices);
        context_.download(slab, output.host().first(slab.size()));
        return output.host().first(slab.size());
    }

    std::future<void> start_writing(std::size_t i, std::span<const float> slab,
                                    StackWriter& volume) {
        const Range slices = slabs_.list[i].slices;
        const std::size_t first = slabs_.list.front().slices.first;
        const Range frames{slices.first - first, slices.stop - first};
        return std::async(std::launch::async,
                          [frames, slab, &volume, &seconds = report_.seconds["write"]] {
                              const ScopedTimer timer(seconds);
                              volume.write(frames, slab);
                          });
    }

    Context context_;
    ReconstructReport& report_;
    Slabs slabs_;
    Corrector corrector_;
    FilteredBackprojector fbp_;
    std::size_t slice_size_;
    std::vector<ScanBlock> inputs_;
    std::vector<StagedArray<float>> outputs_;
};

} // namespace

StackShape output_shape(const Geometry& geometry, const ReconstructOptions& options) {
    const std::size_t depth = with_defaults(geometry).volume.size[2];
    const Range slices = options.slices.value_or(Range{0, depth});
    static_cast<void>(rows_for(geometry, slices)); // It checks the range.
    return slab_shape(geometry, options.fbp.region, slices.size());
}

ReconstructReport reconstruct(const Context& context, const Scan& scan, const Geometry& geometry,
                              StackWriter& volume, const ReconstructOptions& options) {
    ReconstructReport report{.geometry = with_defaults(geometry)};
    check_scan(scan, report.geometry);
    static_cast<void>(output_shape(geometry, options)); // It checks the options.
    if (options.find_center) {
        const ScopedTimer timer(report.seconds["find_center"]);
        report.geometry.detector.center_column = find_center(context, scan, geometry);
    }
    std::optional<ScopedTimer> planning(std::in_place, report.seconds["plan"]);
    Pipeline pipeline(context, scan, options, report);
    planning.reset();
    pipeline.run(volume, options.progress);
    return report;
}

std::vector<float> reconstruct(const Context& context, std::span<const float> projections,
                               const Geometry& geometry, const ReconstructOptions& options) {
    const StackShape shape = output_shape(geometry, options);
    MemoryReader reader(projections, geometry.projection_shape());
    std::vector<float> volume(shape.frames * shape.rows * shape.columns);
    MemoryWriter writer(volume);
    reconstruct(context, {.projections = &reader}, geometry, writer, options);
    return volume;
}

} // namespace reconcl::ct
