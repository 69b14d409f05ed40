#include <reconcl/mri/calibration.hpp>

#include "mri/shapes.hpp"
#include "runtime/fail.hpp"

#include <reconcl/operators/centered_fft.hpp>
#include <reconcl/operators/nufft.hpp>
#include <reconcl/solvers/conjugate_gradient.hpp>

#include <algorithm>

namespace reconcl::mri {
namespace {

constexpr std::size_t smallest_size = 6;
constexpr std::string_view remedy = "pass coil maps from another scan (`maps`)";

Shape at_most(Shape image, std::size_t size) {
    for (std::size_t& length : image) {
        length = std::min(length, size);
    }
    return image;
}

std::size_t count_coils(const FrameData& frames, std::size_t samples, std::size_t size) {
    require(size >= smallest_size && size <= 256,
            "the calibration size must be from {} to 256, not {}", smallest_size, size);
    require(!frames.empty() && samples > 0 && frames.front().size() >= samples,
            "calibration needs at least one frame and one coil");
    const std::size_t coils = frames.front().size() / samples;
    for (const auto frame : frames) {
        require_size("calibration: a frame", frame.size(), coils * samples);
    }
    return coils;
}

/// (coil, *window): the mean of the frames that have each sample, or zero if none does.
std::vector<Complex> average_center(const FrameData& frames, const Shape& image,
                                    const Shape& window, std::size_t coils) {
    const std::size_t cells = element_count(window);
    std::vector<Complex> mean(coils * cells);
    std::vector<float> counts(cells);
    for (const auto frame : frames) {
        const std::vector<Complex> center = cut_center(frame, image, window);
        for (std::size_t cell = 0; cell < cells; ++cell) {
            bool is_sampled = false;
            for (std::size_t i = cell; i < center.size(); i += cells) {
                is_sampled = is_sampled || center[i] != Complex();
                mean[i] += center[i];
            }
            counts[cell] += is_sampled ? 1 : 0;
        }
    }
    for (std::size_t i = 0; i < mean.size(); ++i) {
        mean[i] /= std::max(counts[i % cells], 1.0F);
    }
    return mean;
}

struct Box {
    Shape corner;
    Shape size;
};

/// Adds a layer to each face in turn, so that no axis uses up the room of another.
Box grow_full_box(std::span<const Complex> center, const Shape& window, std::size_t coils) {
    const auto is_full = [&](const Box& box) {
        return cartesian_sampling(cut_box(center, window, box.corner, box.size), coils, box.size)
            .is_complete();
    };
    Box box{{window[0] / 2, window[1] / 2, window[2] / 2}, {1, 1, 1}};
    if (!is_full(box)) {
        return {box.corner, {0, 0, 0}};
    }
    for (bool grew = true; std::exchange(grew, false);) {
        for (std::size_t face = 0; face < 6; ++face) {
            const std::size_t axis = face / 2;
            const bool downward = face % 2 == 0;
            if (downward ? box.corner[axis] == 0
                         : box.corner[axis] + box.size[axis] == window[axis]) {
                continue;
            }
            Box layer = box;
            layer.corner[axis] =
                downward ? box.corner[axis] - 1 : box.corner[axis] + box.size[axis];
            layer.size[axis] = 1;
            if (is_full(layer)) {
                box.corner[axis] -= downward ? 1 : 0;
                ++box.size[axis];
                grew = true;
            }
        }
    }
    return box;
}

/// The samples that lie within the k-space of a coarse image.
struct CentralSamples {
    CentralSamples(const FrameData& frames, const Sampling& sampling, const Shape& coarse,
                   std::size_t coils) {
        const std::size_t rank = coarse.size();
        const std::size_t samples = sampling.samples();
        // Further out, samples would wrap round to the other side. An axis that is whole keeps its
        // edge, where a stack has its first partition.
        std::vector<float> limits;
        for (std::size_t axis = 0; axis < rank; ++axis) {
            limits.push_back(static_cast<float>(coarse[axis]) / 2 +
                             (coarse[axis] == sampling.image[axis] ? 0.01F : -0.25F));
        }
        std::vector<std::size_t> chosen;
        for (std::size_t index = 0; index < frames.size() * samples; ++index) {
            const auto point = std::span(sampling.points).subspan(index * rank, rank);
            if (std::ranges::equal(point, limits,
                                   [](float k, float limit) { return std::abs(k) <= limit; })) {
                chosen.push_back(index);
                points.insert(points.end(), point.begin(), point.end());
            }
        }
        for (std::size_t coil = 0; coil < coils; ++coil) {
            for (const std::size_t index : chosen) {
                values.push_back(frames[index / samples][coil * samples + index % samples]);
            }
        }
    }

    std::vector<float> points;
    std::vector<Complex> values; ///< (coil, point)
};

/// Ones at the cells of the coarse grid that have a point nearby, and no farther than `reach`.
std::vector<Complex> covered_cells(std::span<const float> points, const Shape& coarse,
                                   float reach = 2) {
    const std::size_t rank = coarse.size();
    std::vector<Complex> covered(element_count(coarse));
    for (std::size_t first = 0; first < points.size(); first += rank) {
        for (std::size_t corner = 0; corner < (std::size_t{1} << rank); ++corner) {
            std::size_t cell = 0;
            float distance = 0;
            for (std::size_t axis = 0; axis < rank; ++axis) {
                const float nudge = (corner >> axis & 1U) != 0 ? 0.15F : -0.15F;
                const auto size = static_cast<long>(coarse[axis]);
                const float nearest = std::round(points[first + axis] + nudge);
                const long index = static_cast<long>(nearest) + size / 2;
                distance = std::hypot(distance, points[first + axis] - nearest);
                cell =
                    cell * coarse[axis] + static_cast<std::size_t>(std::clamp(index, 0L, size - 1));
            }
            if (distance <= reach) {
                covered[cell] = 1;
            }
        }
    }
    return covered;
}

Shape covered_block(std::span<const float> points, const Shape& coarse, std::size_t size) {
    const std::vector<Complex> covered = covered_cells(points, coarse);
    // Gaps spoil the maps toward the edge of the image, but less than a tiny block does.
    const auto is_covered = [&](std::size_t width) {
        const auto cells = cut_center(covered, coarse, at_most(coarse, width));
        const auto gaps = static_cast<std::size_t>(std::ranges::count(cells, Complex()));
        return gaps * (width > 2 * smallest_size ? 100 : 8) <= cells.size();
    };
    if (!is_covered(smallest_size)) {
        fail(ErrorCode::invalid_input,
             "there is no calibration region: the trajectory leaves gaps in the central {} cycles "
             "of k-space. Check its units, or {}",
             smallest_size, remedy);
    }
    while (!is_covered(size)) {
        --size;
    }
    return at_most(coarse, size);
}

/// Lines one cycle apart, as the Nyquist rate asks, pass within half a cycle of every cell.
bool is_undersampled(std::span<const float> points, const Shape& coarse) {
    const auto cells = cut_center(covered_cells(points, coarse, 0.58F), coarse,
                                  at_most(coarse, 2 * smallest_size));
    return 20 * static_cast<std::size_t>(std::ranges::count(cells, Complex())) > cells.size();
}

/// Least squares, sped up by density weights.
std::vector<Complex> fit_on_grid(const Context& context, const CentralSamples& samples,
                                 const Shape& coarse, std::size_t coils) {
    const std::size_t count = samples.points.size() / coarse.size();
    const auto nufft = std::make_shared<Nufft>(
        context, samples.points, coarse,
        NufftOptions{.batch = coils, .tolerance = 1e-3, .normal = NormalForm::pair});
    auto roots = context.allocate<float>(count);
    DensityCompensation(context, count, coarse, {.iterations = 5, .power = 0.5})
        .compute(samples.points, roots);
    nufft->set_weights(roots);
    auto data = context.upload(samples.values);
    BroadcastProduct<Complex, float>(context, {count}, nufft->range(), nufft->range())
        .run(roots, data, data);

    auto adjoint_data = context.allocate<Complex>(element_count(nufft->domain()));
    auto images = context.allocate<Complex>(adjoint_data.size());
    nufft->adjoint(data, adjoint_data);
    ConjugateGradient<Complex>(nufft)
        .solve_normal(adjoint_data, images, {.iterations = 20, .check_interval = 5}, 1e-3F)
        .throw_if_failed();
    CenteredFft(context, nufft->domain(), axes_from(1, nufft->domain())).forward_in_place(images);
    return context.download(images);
}

} // namespace

HostArray cartesian_calibration(const FrameData& frames, const Shape& image, std::size_t size) {
    const std::size_t coils = count_coils(frames, element_count(image), size);
    const Shape window = at_most(as_volume(image), size);
    const std::vector<Complex> center = average_center(frames, image, window, coils);
    const Box box = grow_full_box(center, window, coils);
    const Shape needed = at_most(window, smallest_size);
    if (!std::ranges::equal(box.size, needed, std::greater_equal())) {
        fail(ErrorCode::invalid_input,
             "there is no calibration region: the fully sampled centre of k-space is {}, and coil "
             "maps need {}, or better {}. Sample the centre fully, or {}",
             in_bart_order(box.size), in_bart_order(needed), in_bart_order(window), remedy);
    }
    return {joined({coils}, box.size), cut_box(center, window, box.corner, box.size)};
}

HostArray resampled_calibration(const Context& context, const FrameData& frames,
                                const Sampling& sampling, std::size_t size) {
    const std::size_t coils = count_coils(frames, sampling.samples(), size);
    require(!sampling.is_cartesian() && sampling.frames == frames.size(),
            "calibration: the sampling must have points for each of the {} frames", frames.size());
    // The fit is poor near the edge of its own k-space, so that lies outside the block.
    const Shape coarse = at_most(sampling.image, size + 8);
    const CentralSamples samples(frames, sampling, coarse, coils);
    const Shape block = covered_block(samples.points, coarse, size);
    if (coarse.size() == 2 && is_undersampled(samples.points, coarse)) {
        context.log(LogLevel::warning,
                    fmt::format("the trajectory leaves gaps at the centre of k-space, so the coil "
                                "maps may be poor: if the image shows rings, {}",
                                remedy));
    }
    return {joined({coils}, as_volume(block)),
            cut_center(fit_on_grid(context, samples, coarse, coils), coarse, block)};
}

} // namespace reconcl::mri
