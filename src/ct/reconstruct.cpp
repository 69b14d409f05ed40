#include <reconcl/ct/reconstruct.hpp>

#include "ct/iterative_pipeline.hpp"
#include "ct/slabs.hpp"
#include "ct/slice_rows.hpp"
#include "runtime/fail.hpp"

#include <future>

namespace reconcl::ct {
namespace {

class Pipeline {
public:
    Pipeline(const Context& context, const PreparedScan& scan, const SlabMethod& method,
             const ReconstructOptions& options, ReconstructReport& report)
        : context_(context), report_(report),
          slabs_(plan_slabs(context, scan, method, report.geometry, options)),
          feed_(context, scan, slabs_.largest_input, slabs_.input_buffers()),
          plan_(method.plan(context, {slabs_.largest_output.frames, slabs_.largest_input.frames})),
          slice_size_(slabs_.largest_output.rows * slabs_.largest_output.columns) {
        for (std::size_t i = 0; i < slabs_.output_buffers(); ++i) {
            outputs_.push_back(
                context.allocate_staged<float>(slabs_.largest_output.frames * slice_size_));
        }
        report.coverage = method.coverage();
        report.slab_slices = slabs_.largest_output.frames;
    }

    void run(StackWriter& volume, const Progress& progress) {
        const std::size_t count = slabs_.steps();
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
            compute(i);
            if ((i + 1) % slabs_.batches.size() == 0) {
                const std::span<const float> slab = fetch(slab_of(i));
                if (writing.valid()) {
                    writing.get();
                }
                writing = start_writing(slab_of(i), slab, volume);
            }
        }
        writing.get();
        report_progress(progress, "reconstructing", 1);
    }

private:
    [[nodiscard]] std::size_t slab_of(std::size_t step) const {
        return step / slabs_.batches.size();
    }
    [[nodiscard]] Range views_of(std::size_t step) const {
        return slabs_.batches[step % slabs_.batches.size()];
    }

    View<float> voxels_of(std::size_t slab) {
        return outputs_[slab % outputs_.size()].device().first(slabs_.list[slab].slices.size() *
                                                               slice_size_);
    }

    std::future<void> start_reading(std::size_t step) {
        return std::async(std::launch::async, [this, step, &seconds = report_.seconds["read"]] {
            const ScopedTimer timer(seconds);
            feed_.read(step % slabs_.input_buffers(), views_of(step),
                       slabs_.list[slab_of(step)].rows);
        });
    }

    void compute(std::size_t step) {
        const auto& [slices, rows, new_rows] = slabs_.list[slab_of(step)];
        LineIntegrals projections;
        {
            const ScopedTimer timer(report_.seconds["correct"]);
            projections = feed_.line_integrals(step % slabs_.input_buffers());
            report_.repaired_pixels += feed_.repaired_pixels(new_rows);
        }
        const ScopedTimer timer(report_.seconds["reconstruct"]);
        plan_->run(projections.values, views_of(step), projections.rows, voxels_of(slab_of(step)),
                   slices);
        context_.finish(); // The next read reuses this input.
    }

    std::span<const float> fetch(std::size_t slab) {
        const ScopedTimer timer(report_.seconds["reconstruct"]);
        const View<float> voxels = voxels_of(slab);
        const std::span<float> host = outputs_[slab % outputs_.size()].host().first(voxels.size());
        context_.download(voxels, host);
        return host;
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
    ScanFeed feed_;
    std::unique_ptr<SlabPlan> plan_;
    std::size_t slice_size_;
    std::vector<StagedArray<float>> outputs_;
};

} // namespace

Volume output_volume(const Geometry& geometry, const ReconstructOptions& options) {
    return corrected_geometry(geometry, options.corrections).volume;
}

StackShape output_shape(const Geometry& geometry, const ReconstructOptions& options) {
    const Volume whole = output_volume(geometry, options);
    const Range slices = options.slices.value_or(Range{0, whole.size[2]});
    check_slices(whole, slices);
    return slab_shape(corrected_geometry(geometry, options.corrections), options.fbp.region,
                      slices.size());
}

ReconstructReport reconstruct(const Context& context, const Scan& scan, const Geometry& geometry,
                              StackWriter& volume, const ReconstructOptions& options) {
    ReconstructReport report;
    static_cast<void>(output_shape(geometry, options)); // It checks the options.
    report.iterative = with_defaults(options.iterative, options.method, geometry.view_count());
    const PreparedScan prepared(context, scan, geometry, options);
    report.geometry = prepared.geometry();
    if (options.find_center) {
        const ScopedTimer timer(report.seconds["find_center"]);
        report.geometry.detector.center_column = prepared.find_center(context);
    }
    if (is_iterative(options.method)) {
        reconstruct_iteratively(context, prepared, volume, options, report);
        return report;
    }
    std::optional<ScopedTimer> planning(std::in_place, report.seconds["plan"]);
    const auto method = make_slab_method(report.geometry, options);
    Pipeline pipeline(context, prepared, *method, options, report);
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
