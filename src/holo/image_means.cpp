#include "holo/image_means.hpp"

#include "runtime/integers.hpp"
#include "runtime/planning.hpp"

#include <algorithm>

namespace reconcl::holo::detail {
namespace {

constexpr int rows_per_band = 16;
constexpr std::size_t terms_per_fold = 64;

} // namespace

ImageMeans::ImageMeans(const Context& context, ImageSize size)
    : size_(size),
      bands_({ceil_div(size.height, rows_per_band), static_cast<std::size_t>(size.width)}),
      program_(context, "holo", "holo/means.cl"), sum_bands_(program_.kernel("sum_bands")),
      fold_sums_(program_.kernel("fold_sums")), sums_(context.allocate<Complex>(bands_.pixels())) {}

void ImageMeans::of_all(View<const Complex> image, View<Complex> mean) {
    within(size_.height, image, mean);
}

void ImageMeans::of_margin(View<const Complex> image, View<Complex> mean) {
    // Wide enough to average out fringes that run along an edge.
    constexpr int widest = 8;
    within(std::clamp(std::min(size_.width, size_.height) / 8, 1, widest), image, mean);
}

void ImageMeans::within(int margin, View<const Complex> image, View<Complex> mean) {
    sum_bands_(program_.grid(bands_), image, size_.width, size_.height, margin, rows_per_band,
               sums_);
    std::size_t count = sums_.size();
    while (count > terms_per_fold) {
        const std::size_t stride = ceil_div(count, terms_per_fold);
        fold_sums_(linear_grid(stride), sums_, to_int(count), to_int(stride), 1.0F, sums_);
        count = stride;
    }
    const double inner =
        std::max(size_.width - 2.0 * margin, 0.0) * std::max(size_.height - 2.0 * margin, 0.0);
    const auto scale = static_cast<float>(1 / (static_cast<double>(size_.pixels()) - inner));
    fold_sums_(linear_grid(1), sums_, to_int(count), 1, scale, mean);
}

} // namespace reconcl::holo::detail
