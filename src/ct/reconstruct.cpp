#include <reconcl/ct/reconstruct.hpp>

#include "ct/iterative_pipeline.hpp"
#include "ct/scan_block.hpp"
#include "ct/slabs.hpp"
#include "ct/slice_rows.hpp"
#include "runtime/fail.hpp"

#include <reconcl/ct/center.hpp>

#include <future>
#include <numeric>

namespace reconcl::ct {
namespace {

class Pipeline {
public:
    Pipeline(const Context& context, const Scan& scan, const ReconstructOptions& options,
             ReconstructReport& report)
        : context_(context), report_(report), slabs_(plan_slabs(context, report.geometry, options)),
          corrector_(context, slabs_.largest_input),
          fbp_(context, report.geometry, options.fbp, slabs_.largest_output.frames,
               slabs_.largest_input.frames),
          slice_size_(slabs_.largest_output.rows * slabs_.largest_output.columns) {
        for (std::size_t i = 0; i < slabs_.input_buffers(); ++i) {
            inputs_.emplace_back(context, scan, slabs_.largest_input);
        }
        for (std::size_t i = 0; i < slabs_.output_buffers(); ++i) {
            outputs_.push_back(
                context.allocate_staged<float>(slabs_.largest_output.frames * slice_size_));
        }
        report.coverage = fbp_.coverage();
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
            inputs_[step % inputs_.size()].read(std::array{views_of(step)},
                                                slabs_.list[slab_of(step)].rows);
        });
    }

    void compute(std::size_t step) {
        const auto& [slices, rows, new_rows] = slabs_.list[slab_of(step)];
        View<const float> projections;
        {
            const ScopedTimer timer(report_.seconds["correct"]);
            projections = inputs_[step % inputs_.size()].line_integrals(corrector_);
            report_.repaired_pixels += corrector_.repaired_pixels(
                {new_rows.first - rows.first, new_rows.stop - rows.first});
        }
        const ScopedTimer timer(report_.seconds["reconstruct"]);
        const View<float> slab = voxels_of(slab_of(step));
        if (slabs_.batches.size() == 1) {
            fbp_.run(projections, rows, slab, slices);
        } else {
            std::vector<std::size_t> views(views_of(step).size());
            std::iota(views.begin(), views.end(), views_of(step).first);
            if (views.front() == 0) {
                context_.zero(slab);
            }
            fbp_.add(projections, views, rows, slab, slices);
        }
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
    Corrector corrector_;
    FilteredBackprojector fbp_;
    std::size_t slice_size_;
    std::vector<ScanBlock> inputs_;
    std::vector<StagedArray<float>> outputs_;
};

} // namespace

StackShape output_shape(const Geometry& geometry, const ReconstructOptions& options) {
    const Volume whole = with_defaults(geometry).volume;
    const Range slices = options.slices.value_or(Range{0, whole.size[2]});
    check_slices(whole, slices);
    return slab_shape(geometry, options.fbp.region, slices.size());
}

ReconstructReport reconstruct(const Context& context, const Scan& scan, const Geometry& geometry,
                              StackWriter& volume, const ReconstructOptions& options) {
    ReconstructReport report{.geometry = with_defaults(geometry)};
    check_scan(scan, report.geometry);
    static_cast<void>(output_shape(geometry, options)); // It checks the options.
    report.iterative = with_defaults(options.iterative, options.method, geometry.view_count());
    check_some_pixel_lives(scan);
    if (options.find_center) {
        const ScopedTimer timer(report.seconds["find_center"]);
        report.geometry.detector.center_column = find_center(context, scan, geometry);
    }
    if (is_iterative(options.method)) {
        reconstruct_iteratively(context, scan, volume, options, report);
        return report;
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
