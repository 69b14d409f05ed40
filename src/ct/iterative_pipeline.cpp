// Independent slices are read in slabs and solved in blocks. Anything else is one problem.
// Iterations outweigh reading and writing so far that nothing here overlaps.
#include "ct/iterative_pipeline.hpp"

#include "ct/coverage.hpp"
#include "ct/data_scale.hpp"
#include "ct/model_warnings.hpp"
#include "ct/slice_rows.hpp"
#include "runtime/integers.hpp"

namespace reconcl::ct {
namespace {

struct Cut {
    Geometry problem; ///< What is solved at once.
    bool picks_rows = false;
    std::vector<Range> slabs; ///< Of slices.
    StackShape largest_input;

    [[nodiscard]] std::size_t block() const { return problem.volume.size[2]; }
    [[nodiscard]] std::size_t voxels() const {
        return problem.volume.size[0] * problem.volume.size[1] * block();
    }
    [[nodiscard]] std::size_t pixels() const {
        return problem.view_count() * problem.detector.rows * problem.detector.columns;
    }
};

Range own_rows(const Geometry& geometry, Range slices) {
    return {static_cast<std::size_t>(rows_of_slice(geometry, slices.first).lower),
            static_cast<std::size_t>(rows_of_slice(geometry, slices.stop - 1).upper) + 1};
}

bool rows_are_slices(const Geometry& geometry) {
    const std::size_t last = geometry.volume.size[2] - 1;
    const SliceRows bottom = rows_of_slice(geometry, 0);
    const SliceRows top = rows_of_slice(geometry, last);
    return last + 1 == geometry.detector.rows && bottom.upper == 0 && bottom.lower_weight == 1 &&
           top.lower == static_cast<float>(last) && top.lower_weight == 1;
}

Cut whole(const Geometry& geometry) {
    return {geometry, false, {{0, geometry.volume.size[2]}}, geometry.projection_shape()};
}

Cut in_blocks(const Geometry& geometry, Range slices, std::size_t slab, std::size_t most) {
    const std::size_t block = ceil_div(slices.size(), ceil_div(slices.size(), most));
    Cut cut{geometry, true, {}, {geometry.view_count(), 0, geometry.detector.columns}};
    cut.problem.detector.rows = cut.problem.volume.size[2] = block;
    cut.problem.detector.center_row.reset();
    cut.problem.volume.voxel[2] = geometry.detector.pitch[1];
    if (block == geometry.volume.size[2] && rows_are_slices(geometry)) {
        cut.picks_rows = false;
    }
    const std::size_t step = slab / block * block;
    for (std::size_t first = slices.first; first < slices.stop; first += step) {
        cut.slabs.push_back({first, std::min(first + step, slices.stop)});
        cut.largest_input.rows =
            std::max(cut.largest_input.rows, own_rows(geometry, cut.slabs.back()).size());
    }
    return cut;
}

std::uint64_t memory_need(const Context& context, const PreparedScan& scan, const Cut& cut,
                          const ReconstructOptions& options) {
    const std::size_t sides = context.device().shares_host_memory ? 1 : 2;
    const MemoryNeed input = ScanFeed::memory_need(context, scan, cut.largest_input, 1);
    return sides * (input.staged + cut.voxels() * sizeof(float)) + input.device +
           (cut.picks_rows ? cut.pixels() * sizeof(float) : 0) +
           IterativeReconstructor::memory_bytes(cut.problem, options.method, options.iterative);
}

Cut plan_cut(const Context& context, const PreparedScan& scan, const Geometry& geometry,
             Range slices, const ReconstructOptions& options) {
    const DeviceLimits& limits = context.limits();
    const bool independent = has_independent_slices(geometry);
    Cut cut = whole(geometry);
    for (std::size_t slab = 32; independent && slab > 0; slab /= 2) {
        // The step lengths of CGLS would tie a block's slices together. The kernels take eight.
        cut = in_blocks(geometry, slices, slab,
                        options.method == Method::cgls ? 1 : std::min<std::size_t>(slab, 8));
        const std::uint64_t budget = limits.memory_bytes / 2;
        if (memory_need(context, scan, cut, options) <=
                (options.memory_bytes != 0 ? std::min(options.memory_bytes, budget) : budget) &&
            std::max(ScanFeed::memory_need(context, scan, cut.largest_input, 1).largest_array,
                     cut.voxels() * sizeof(float)) <= limits.buffer_bytes) {
            return cut;
        }
    }
    const std::uint64_t need = memory_need(context, scan, cut, options);
    const bool budgeted = options.memory_bytes != 0 && need > options.memory_bytes;
    require(!budgeted && need <= limits.memory_bytes,
            "{} needs {}M of memory for {}, which is more than the {}: use larger voxels or fewer "
            "views, or fbp",
            to_string(options.method), ceil_div(need, 1U << 20U),
            independent ? "one slice of this scan" : "this scan, whose slices it solves together",
            budgeted ? "budget" : "device has");
    return cut;
}

/// From whole frames, so that neither the slabs nor the choice of slices changes it.
double data_scale_of(const Context& context, const PreparedScan& scan, const Geometry& geometry) {
    const StackShape one_view{1, geometry.detector.rows, geometry.detector.columns};
    ScanFeed feed(context, scan, one_view, 1);
    return measure_data_scale(context, geometry.view_count(), [&](std::size_t view) {
        feed.read(0, {view, view + 1}, {0, one_view.rows});
        return feed.line_integrals(0).values;
    });
}

class Pipeline {
public:
    Pipeline(const Context& context, const PreparedScan& scan, const ReconstructOptions& options,
             Cut cut, Range slices, ReconstructReport& report)
        : context_(context), options_(options), report_(report), cut_(std::move(cut)),
          slices_(slices), solver_(context, cut_.problem, options.method, report.iterative),
          input_(context, scan, cut_.largest_input, 1),
          volume_(context.allocate_staged<float>(cut_.voxels())) {
        if (cut_.picks_rows) {
            pick_rows_ = context.program("project/pick_rows.cl").kernel("pick_rows");
            sources_ = context.allocate<SliceRows>(cut_.block());
            sinograms_ = context.allocate<float>(cut_.pixels());
        }
        report.slab_slices = cut_.block();
    }

    void run(StackWriter& writer) {
        report_progress(options_.progress, "reconstructing", 0);
        for (const Range slab : cut_.slabs) {
            const auto [data, rows] = read(cut_.picks_rows ? own_rows(report_.geometry, slab)
                                                           : Range{0, cut_.largest_input.rows});
            for (std::size_t first = slab.first; first < slab.stop; first += cut_.block()) {
                const Range block{first, std::min(first + cut_.block(), slab.stop)};
                solve(cut_.picks_rows ? pick(data, rows, block) : data, block);
                write(block, writer);
            }
        }
    }

private:
    LineIntegrals read(Range own) {
        {
            const ScopedTimer timer(report_.seconds["read"]);
            input_.read(0, {0, cut_.largest_input.frames}, own);
        }
        const ScopedTimer timer(report_.seconds["correct"]);
        const LineIntegrals data = input_.line_integrals(0);
        report_.repaired_pixels +=
            input_.repaired_pixels({std::max(own.first, rows_done_), own.stop});
        rows_done_ = own.stop;
        return data;
    }

    /// A short block repeats its last slice.
    View<const float> pick(View<const float> data, Range rows, Range block) {
        std::vector<SliceRows> sources(cut_.block());
        for (std::size_t i = 0; i < sources.size(); ++i) {
            sources[i] = rows_of_slice(report_.geometry, std::min(block.first + i, block.stop - 1));
        }
        context_.upload(sources, sources_.view());
        const auto [views, slices, columns] = cut_.problem.projection_shape();
        pick_rows_({{views * slices, columns}, {1, 64}}, data, sources_, to_int(rows.first),
                   to_int(rows.size()), to_int(slices), to_int(columns), sinograms_);
        return sinograms_;
    }

    void solve(View<const float> data, Range block) {
        const ScopedTimer timer(report_.seconds["reconstruct"]);
        const Range all{cut_.slabs.front().first, cut_.slabs.back().stop};
        const auto progress = [&](std::string_view /*stage*/, double part) {
            const double done = static_cast<double>(block.first - all.first) +
                                part * static_cast<double>(block.size());
            return !options_.progress ||
                   options_.progress("reconstructing", done / static_cast<double>(all.size()));
        };
        report_.iterations_done =
            std::max(report_.iterations_done, solver_.run(data, volume_.device(), progress));
        context_.download(volume_.device(), volume_.host());
    }

    /// Packs the wanted voxels of a block at the front of its array, and writes them.
    void write(Range block, StackWriter& writer) {
        const ScopedTimer timer(report_.seconds["write"]);
        const auto [width, height, depth] = cut_.problem.volume.size;
        const auto [x, y] = options_.fbp.region.value_or(Region{{0, width}, {0, height}});
        const Range wanted{std::max(block.first, slices_.first),
                           std::min(block.stop, slices_.stop)};
        const std::span<float> voxels = volume_.host();
        std::size_t count = 0;
        for (std::size_t slice = wanted.first; slice < wanted.stop; ++slice) {
            for (std::size_t row = y.first; row < y.stop; ++row, count += x.size()) {
                const std::size_t start = ((slice - block.first) * height + row) * width + x.first;
                if (start != count) {
                    std::ranges::copy(voxels.subspan(start, x.size()), &voxels[count]);
                }
            }
        }
        writer.write({wanted.first - slices_.first, wanted.stop - slices_.first},
                     voxels.first(count));
    }

    Context context_;
    const ReconstructOptions& options_;
    ReconstructReport& report_;
    Cut cut_;
    Range slices_;
    IterativeReconstructor solver_;
    ScanFeed input_;
    StagedArray<float> volume_;
    Kernel pick_rows_;
    Array<SliceRows> sources_;
    Array<float> sinograms_;
    std::size_t rows_done_ = 0;
};

} // namespace

void reconstruct_iteratively(const Context& context, const PreparedScan& scan, StackWriter& volume,
                             const ReconstructOptions& options, ReconstructReport& report) {
    const Geometry& geometry = report.geometry;
    const Range slices = options.slices.value_or(Range{0, geometry.volume.size[2]});
    if (!geometry.angles.empty()) {
        for (const Gap& gap : weigh_angles(geometry.angles, 180).gaps) {
            report.coverage.missing_degrees += gap.width;
        }
    }
    warn_of_poor_model(context, geometry, options.method);
    std::optional<ScopedTimer> planning(std::in_place, report.seconds["plan"]);
    Cut cut = plan_cut(context, scan, geometry, slices, options);
    if (options.method == Method::tv && !report.iterative.data_scale) {
        report.iterative.data_scale = data_scale_of(context, scan, geometry);
    }
    Pipeline pipeline(context, scan, options, std::move(cut), slices, report);
    planning.reset();
    pipeline.run(volume);
}

} // namespace reconcl::ct
