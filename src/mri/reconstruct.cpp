#include <reconcl/mri/reconstruct.hpp>

#include "mri/scan.hpp"
#include "mri/shapes.hpp"
#include "mri/virtual_coils.hpp"
#include "runtime/fail.hpp"

#include <reconcl/mri/espirit.hpp>
#include <reconcl/vector_algebra.hpp>

#include <algorithm>

namespace reconcl::mri {
namespace {

/// More than this many virtual coils add time and little else.
constexpr std::size_t usual_coils = 16;

std::size_t checked_sets(const MapOptions& options, std::size_t coils) {
    const std::size_t sets = options.sets.value_or(1);
    require(sets > 0 && sets <= coils, "{} coil(s) give from 1 to {} sets of maps, not {}", coils,
            coils, sets);
    return sets;
}

/// The sizes of a result with this image in the first three dimensions.
BartDimensions result_sizes(const Scan& scan, const Shape& image, std::size_t sets) {
    BartDimensions sizes = scan.sizes();
    std::ranges::reverse_copy(as_volume(image), sizes.begin());
    sizes[map_dimension] = sets;
    return sizes;
}

HostArray calibration_of(const Context& context, const Scan& scan, std::size_t slice,
                         std::size_t size) {
    try {
        return scan.calibration(context, slice, size);
    } catch (const Error& error) {
        if (scan.slices() == 1) {
            throw;
        }
        fail(error.code(), "slice {}: {}", slice, error.what());
    }
}

/// The maps of one slice, in the virtual coils, which it fits to that slice. `Maps` is a View on
/// the device or a span on the host.
template <class Maps>
void find_maps(const Context& context, const Scan& scan, std::size_t slice, VirtualCoils& coils,
               const MapOptions& options, Maps maps, Report& report) {
    const ScopedTimer timer(report.seconds["maps"]);
    if (scan.coils() == 1) {
        if constexpr (std::is_same_v<Maps, View<Complex>>) {
            VectorAlgebra<Complex>(context).fill(maps, 1);
        } else {
            std::ranges::fill(maps, Complex(1));
        }
        return;
    }
    const HostArray calibration = calibration_of(context, scan, slice, options.calibration_size);
    report.calibration.assign(calibration.shape.begin() + 1, calibration.shape.end());
    coils.fit(calibration.values);
    auto block = context.allocate<Complex>(coils.count() * element_count(report.calibration));
    coils.upload(calibration.values, block);

    const Shape matrix = as_volume(scan.matrix());
    EspiritOptions settings{.sets = report.sets};
    settings.crop = options.crop.value_or(settings.crop);
    Espirit(context, coils.count(), as_volume(squeezed(report.calibration, matrix)),
            as_volume(squeezed(matrix, matrix)), settings)
        .run(block, maps);
    context.finish();
}

/// The maps of the recorded coils, by way of fewer virtual ones.
void find_expanded_maps(const Context& context, const Scan& scan, std::size_t slice,
                        VirtualCoils& coils, const MapOptions& options, std::span<Complex> maps,
                        Report& report) {
    const std::size_t size = maps.size() / report.sets;
    const std::size_t virtual_size = size / scan.coils() * coils.count();
    auto virtual_maps = context.allocate<Complex>(report.sets * virtual_size);
    find_maps(context, scan, slice, coils, options, virtual_maps.view(), report);
    for (std::size_t set = 0; set < report.sets; ++set) {
        coils.download_expanded(virtual_maps.view().subview(set * virtual_size, virtual_size),
                                maps.subspan(set * size, size));
    }
}

/// A bare trajectory has no matrix of its own, so maps of the same coils decide it.
Shape chosen_size(const Acquisition& acquisition, const ReconstructOptions& options) {
    const BartDimensions maps = bart_dimensions(options.maps.shape);
    if (!options.size.empty() || !acquisition.trajectory || !acquisition.encoded.empty() ||
        options.maps.values.empty() ||
        maps[coil_dimension] != bart_dimensions(acquisition.kspace.shape)[coil_dimension]) {
        return options.size;
    }
    return maps[2] == 1 ? Shape{maps[1], maps[0]} : spatial_shape(maps);
}

class Pipeline {
public:
    Pipeline(const Context& context, const Acquisition& acquisition, ReconstructOptions& options,
             const Scan& scan)
        : context_(context), options_(options), scan_(scan),
          map_options_(static_cast<const MapOptions&>(options)),
          has_maps_(!options.maps.values.empty()), map_sizes_(bart_dimensions(options.maps.shape)),
          coils_(context, acquisition.noise, scan.coils(),
                 options.coils.value_or(has_maps() ? scan.coils()
                                                   : std::min(scan.coils(), usual_coils))) {
        report_ = {.matrix = scan.matrix(),
                   .coils = coils_.count(),
                   .sets = has_maps() ? given_sets() : checked_sets(options, coils_.count()),
                   .whitened = !acquisition.noise.empty(),
                   .method = choose_method()};
        frames_per_solve_ = report_.method == Method::tv ? scan.frames() : 1;
        require(map_sizes_[time_dimension] == 1 || frames_per_solve_ == 1,
                "total variation along time needs the same maps in all frames");
        if (report_.method == Method::gridding) {
            map_options_.crop = options.crop.value_or(0);
            if (options.method.lambda || options.method.iterations) {
                context.log(LogLevel::warning,
                            "gridding has no lambda and no iterations: choose another `method`");
            }
        }
    }

    Reconstruction run() {
        BartDimensions sizes = result_sizes(scan_, scan_.image(), report_.sets);
        sizes[coil_dimension] = 1;
        result_ = {shape_of(sizes), std::vector<Complex>(element_count(shape_of(sizes)))};
        for (std::size_t slice = 0; slice < scan_.slices(); ++slice) {
            for (std::size_t contrast = 0; contrast < scan_.contrasts(); ++contrast) {
                const std::vector<std::size_t> series = scan_.series(slice, contrast);
                for (std::size_t first = 0; first < series.size(); first += frames_per_solve_) {
                    const auto volumes = std::span(series).subspan(first, frames_per_solve_);
                    report_progress(options_.progress, "reconstructing", fraction_done(0));
                    use_sampling(scan_.sampling(volumes));
                    use_maps(slice, volumes.front());
                    solve(volumes);
                }
            }
        }
        return {std::move(result_), std::move(report_)};
    }

private:
    [[nodiscard]] bool has_maps() const { return has_maps_; }

    [[nodiscard]] std::size_t given_sets() const {
        if (spatial_shape(map_sizes_) != as_volume(scan_.matrix())) {
            fail(ErrorCode::invalid_input,
                 "the coil maps do not fit the data: they are {}, and the image's matrix is {}",
                 in_bart_order(options_.maps.shape), in_bart_order(scan_.matrix()));
        }
        scan_.require_fitting("the coil maps", options_.maps);
        const std::size_t sets = options_.sets.value_or(map_sizes_[map_dimension]);
        require(sets > 0 && sets <= map_sizes_[map_dimension],
                "the coil maps hold {} set(s), so {} cannot be used", map_sizes_[map_dimension],
                sets);
        return sets;
    }

    [[nodiscard]] Method choose_method() const {
        return options_.method.method.value_or(default_method(scan_.is_complete(), scan_.frames()));
    }

    [[nodiscard]] double fraction_done(double of_this_solve) const {
        const std::size_t solves =
            scan_.slices() * scan_.contrasts() * scan_.frames() / frames_per_solve_;
        return (static_cast<double>(solves_done_) + of_this_solve) / static_cast<double>(solves);
    }

    void use_sampling(Sampling sampling) {
        const ScopedTimer timer(report_.seconds["plan"]);
        if (!plan_) {
            MethodOptions method = options_.method;
            method.method = report_.method;
            plan_.emplace(context_, sampling, report_.coils, report_.sets, method);
            kspace_ =
                context_.allocate<Complex>(sampling.frames * report_.coils * sampling.samples());
            images_ = context_.allocate_staged<Complex>(sampling.frames * report_.sets *
                                                        element_count(sampling.image));
        } else if (sampling.mask != sampling_.mask || sampling.points != sampling_.points) {
            plan_->set_sampling(sampling);
        }
        sampling_ = std::move(sampling);
    }

    void use_maps(std::size_t slice, std::size_t volume) {
        const std::size_t index = has_maps() ? scan_.index_in(map_sizes_, volume) : slice;
        if (std::exchange(maps_in_use_, index) == index) {
            return;
        }
        if (has_maps()) {
            upload_maps(index);
        } else {
            find_maps(context_, scan_, slice, coils_, map_options_, plan_->maps(), report_);
        }
        const ScopedTimer timer(report_.seconds["maps"]);
        plan_->set_maps(plan_->maps());
    }

    void upload_maps(std::size_t index) {
        const ScopedTimer timer(report_.seconds["maps"]);
        const std::size_t voxels = element_count(scan_.matrix());
        const std::size_t size = scan_.coils() * voxels;
        const auto sets =
            std::span(options_.maps.values).subspan(index * map_sizes_[map_dimension] * size);
        coils_.fit(sets.first(size));
        for (std::size_t set = 0; set < report_.sets; ++set) {
            coils_.upload(
                sets.subspan(set * size, size),
                plan_->maps().subview(set * report_.coils * voxels, report_.coils * voxels));
        }
        if (options_.maps.values.size() == map_sizes_[map_dimension] * size) {
            options_.maps = {}; // No others will be needed.
        }
    }

    void solve(std::span<const std::size_t> volumes) {
        const ScopedTimer timer(report_.seconds["solve"]);
        const std::size_t samples = kspace_.size() / volumes.size();
        for (std::size_t frame = 0; frame < volumes.size(); ++frame) {
            coils_.upload(scan_.kspace(volumes[frame]),
                          kspace_.view().subview(frame * samples, samples));
        }
        const Solution solution =
            plan_->run(kspace_, images_.device(), [&](std::string_view, double fraction) {
                return !options_.progress ||
                       options_.progress("reconstructing", fraction_done(fraction));
            });
        if (solution.lambda >= report_.solution.lambda) {
            report_.solution = solution;
        }
        context_.download(images_.device(), images_.host());
        const std::size_t voxels = images_.host().size() / volumes.size();
        for (std::size_t frame = 0; frame < volumes.size(); ++frame) {
            const std::vector<Complex> wanted = cut_center(
                images_.host().subspan(frame * voxels, voxels), scan_.matrix(), scan_.image());
            std::ranges::copy(wanted, &result_.values[volumes[frame] * wanted.size()]);
        }
        ++solves_done_;
    }

    const Context& context_;
    ReconstructOptions& options_;
    const Scan& scan_;
    MapOptions map_options_;
    bool has_maps_;
    BartDimensions map_sizes_;
    VirtualCoils coils_;
    Report report_;
    HostArray result_;
    std::size_t frames_per_solve_ = 1;
    std::size_t solves_done_ = 0;

    std::optional<Reconstructor> plan_;
    Sampling sampling_;
    std::optional<std::size_t> maps_in_use_;
    Array<Complex> kspace_;
    StagedArray<Complex> images_;
};

} // namespace

Reconstruction reconstruct(const Context& context, const Acquisition& acquisition,
                           ReconstructOptions options) {
    double seconds = 0;
    std::optional<ScopedTimer> timer(seconds);
    Scan scan(context, acquisition, chosen_size(acquisition, options));
    // Maps of the whole oversampled field of view need the whole readouts.
    if (options.maps.values.empty() || bart_dimensions(options.maps.shape)[0] != scan.sizes()[0]) {
        scan.remove_oversampling(context);
    }
    Pipeline pipeline(context, acquisition, options, scan);
    timer.reset();
    Reconstruction result = pipeline.run();
    result.report.seconds["prepare"] = seconds;
    return result;
}

Reconstruction estimate_maps(const Context& context, const Acquisition& acquisition,
                             const MapOptions& options) {
    Scan scan(context, acquisition, options.size);
    scan.remove_oversampling(context);
    Report report{.matrix = scan.matrix(),
                  .coils = scan.coils(),
                  .sets = checked_sets(options, scan.coils())};
    BartDimensions sizes = result_sizes(scan, scan.matrix(), report.sets);
    std::fill(sizes.begin() + contrast_dimension, sizes.begin() + time_dimension + 1, 1);
    HostArray maps{shape_of(sizes), std::vector<Complex>(element_count(shape_of(sizes)))};

    const bool is_too_many = scan.coils() > Espirit::most_coils;
    VirtualCoils coils(context, {}, scan.coils(),
                       is_too_many ? Espirit::most_coils / 2 : scan.coils());
    const std::size_t size = maps.values.size() / scan.slices();
    for (std::size_t slice = 0; slice < scan.slices(); ++slice) {
        report_progress(options.progress, "finding coil maps",
                        static_cast<double>(slice) / static_cast<double>(scan.slices()));
        const auto part = std::span(maps.values).subspan(slice * size, size);
        if (is_too_many) {
            find_expanded_maps(context, scan, slice, coils, options, part, report);
        } else {
            find_maps(context, scan, slice, coils, options, part, report);
        }
    }
    return {std::move(maps), std::move(report)};
}

} // namespace reconcl::mri
