#include <reconcl/mri/sampling.hpp>

#include "runtime/fail.hpp"

#include <algorithm>
#include <cstdint>

namespace reconcl::mri {
namespace {

using Flags = std::vector<std::uint8_t>;

/// Keeps only the first index along an axis, if all others repeat it.
bool collapse(Flags& flags, std::size_t length, std::size_t inner) {
    Flags kept;
    for (std::size_t start = 0; start < flags.size(); start += length * inner) {
        const auto block = std::span(flags).subspan(start, length * inner);
        if (!std::ranges::equal(block.subspan(inner), block.first(block.size() - inner))) {
            return false;
        }
        const auto first = block.first(inner);
        kept.insert(kept.end(), first.begin(), first.end());
    }
    flags = std::move(kept);
    return true;
}

} // namespace

bool Sampling::is_complete() const {
    return is_cartesian() && std::ranges::find(mask, 0.0F) == mask.end();
}

std::size_t Sampling::samples() const {
    require(frames > 0 && !image.empty(), "a sampling needs an image shape and a frame");
    return is_cartesian() ? element_count(image) : points.size() / (frames * image.size());
}

Sampling Sampling::select(std::span<const std::size_t> chosen) const {
    Sampling result{.image = image, .frames = chosen.size(), .mask_shape = mask_shape};
    const std::span<const float> all = is_cartesian() ? mask : points;
    std::vector<float>& some = is_cartesian() ? result.mask : result.points;
    for (const std::size_t frame : chosen) {
        require(frame < frames, "a sampling of {} frames has no frame {}", frames, frame);
        const auto values = all.subspan(all.size() / frames * frame, all.size() / frames);
        some.insert(some.end(), values.begin(), values.end());
    }
    return result;
}

Sampling cartesian_sampling(std::span<const Complex> kspace, std::size_t coils,
                            const Shape& image) {
    const std::size_t voxels = element_count(image);
    require(!kspace.empty() && coils * voxels > 0 && kspace.size() % (coils * voxels) == 0,
            "k-space of {} elements is not whole frames of {} coils of {}", kspace.size(), coils,
            to_string(image));
    Sampling sampling{
        .image = image, .frames = kspace.size() / (coils * voxels), .mask_shape = image};
    Flags flags(sampling.frames * voxels);
    for (std::size_t part = 0; part < sampling.frames * coils; ++part) {
        const auto samples = kspace.subspan(part * voxels, voxels);
        const auto frame = std::span(flags).subspan(part / coils * voxels, voxels);
        std::ranges::transform(samples, frame, frame.begin(), [](Complex value, std::uint8_t flag) {
            return static_cast<std::uint8_t>(flag != 0 || value != Complex());
        });
    }
    std::size_t inner = 1;
    for (std::size_t axis = image.size(); axis-- > 0; inner *= sampling.mask_shape[axis]) {
        if (collapse(flags, image[axis], inner)) {
            sampling.mask_shape[axis] = 1;
        }
    }
    sampling.mask.assign(flags.begin(), flags.end());
    return sampling;
}

} // namespace reconcl::mri
