#pragma once

#include "operators/nufft/gridder.hpp"
#include "operators/nufft/padded_fft.hpp"

namespace reconcl::detail {

/// Gridding and FFT together, for one frame at a time.
class Transform {
public:
    Transform(const Context& context, const Sizes& image, const GriddingLayout& layout,
              std::size_t frames);

    /// The points of all frames, with the sizes of `periods` as their periods.
    void set_points(std::span<const float> points, const ImageAxes& periods);

    void forward(std::size_t frame, View<const Complex> images, const Coils& coils,
                 View<const float> weights, View<Complex> samples);
    void adjoint(std::size_t frame, View<const Complex> samples, const Coils& coils,
                 View<const float> weights, View<Complex> images);
    /// Both in turn, with `samples` as work space for the coils of one pass.
    void normal(std::size_t frame, View<const Complex> images, const Coils& coils,
                View<const float> weights, View<Complex> samples, View<Complex> result);

    [[nodiscard]] std::size_t memory_bytes() const;
    /// A bound on that for one frame, before anything is planned.
    [[nodiscard]] static std::size_t memory_bound(const GriddingLayout& layout);

private:
    std::size_t points_;
    PaddedFft fft_;
    Gridder gridder_;
    std::vector<Bins> frames_;
};

/// One of `count` equal parts of a view.
template <class T> View<T> part_of(View<T> whole, std::size_t index, std::size_t count) {
    return whole.subview(whole.size() / count * index, whole.size() / count);
}

} // namespace reconcl::detail
