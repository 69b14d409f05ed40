#include "operators/nufft/transform.hpp"

namespace reconcl::detail {

Transform::Transform(const Context& context, const Sizes& image, const GriddingLayout& layout,
                     std::size_t frames)
    : points_(layout.points), fft_(context, image, layout.grid, layout.window),
      gridder_(context, layout) {
    for (std::size_t frame = 0; frame < frames; ++frame) {
        frames_.emplace_back(context, layout);
    }
}

void Transform::set_points(std::span<const float> points, const ImageAxes& periods) {
    const std::size_t frame_size = points.size() / frames_.size();
    for (std::size_t frame = 0; frame < frames_.size(); ++frame) {
        frames_[frame].assign(points.subspan(frame * frame_size, frame_size), periods);
    }
}

void Transform::forward(std::size_t frame, View<const Complex> images, const Coils& coils,
                        View<const float> weights, View<Complex> samples) {
    fft_.for_each_pass(coils, [&](Range pass) {
        fft_.forward(images, coils, pass);
        gridder_.interpolate(frames_[frame], fft_.grid(), weights,
                             samples.subview(pass.first * points_, pass.size() * points_));
    });
}

void Transform::adjoint(std::size_t frame, View<const Complex> samples, const Coils& coils,
                        View<const float> weights, View<Complex> images) {
    fft_.for_each_pass(coils, [&](Range pass) {
        gridder_.spread(frames_[frame],
                        samples.subview(pass.first * points_, pass.size() * points_), weights,
                        fft_.grid());
        fft_.adjoint(images, coils, pass);
    });
}

void Transform::normal(std::size_t frame, View<const Complex> images, const Coils& coils,
                       View<const float> weights, View<Complex> samples, View<Complex> result) {
    fft_.for_each_pass(coils, [&](Range pass) {
        const View<Complex> between = samples.first(pass.size() * points_);
        fft_.forward(images, coils, pass);
        gridder_.interpolate(frames_[frame], fft_.grid(), weights, between);
        gridder_.spread(frames_[frame], between, weights, fft_.grid());
        fft_.adjoint(result, coils, pass);
    });
}

std::size_t Transform::memory_bytes() const {
    return fft_.memory_bytes() + gridder_.memory_bytes() +
           frames_.size() * frames_.front().memory_bytes();
}

std::size_t Transform::memory_bound(const GriddingLayout& layout) {
    // The FFT may hold as much again as the grid, or up to 1024 lines and their tables for each
    // axis.
    const auto [x, y, z] = layout.grid.sizes;
    const std::size_t lines =
        std::min<std::size_t>(std::max({x, y, z}) * layout.grid.coils_per_pass(), 1024) + 72;
    const std::size_t scratch = std::max(layout.grid.size(), lines * (x + y + z + 48));
    return layout.work_bytes() + scratch * sizeof(Complex) + Bins::memory_bytes(layout);
}

} // namespace reconcl::detail
