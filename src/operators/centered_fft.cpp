#include <reconcl/operators/centered_fft.hpp>

#include "runtime/planning.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace reconcl {
namespace {

/// The same array with first axes of size 1 added, up to the rank of `shape`.
Shape with_rank_of(const Shape& shape, Shape smaller) {
    require(smaller.size() <= shape.size(), "centred FFT: a mask of {} has more axes than {}",
            to_string(smaller), to_string(shape));
    smaller.insert(smaller.begin(), shape.size() - smaller.size(), 1);
    return smaller;
}

/// Since (k - c)(n - c) = k n - c (n - c / 2) - c (k - c / 2), one factor both before and after
/// the plain FFT centres it. This is its product over the axes, with half of the scaling.
std::vector<Complex> centering_factors(const Shape& sizes) {
    std::vector<Complex> product{1};
    for (const std::size_t size : sizes) {
        const std::size_t center = size / 2;
        const auto length = static_cast<double>(size);
        std::vector<Complex> factors(size);
        for (std::size_t n = 0; n < size; ++n) {
            const std::size_t half_steps = center * (2 * n + 2 * size - center) % (2 * size);
            factors[n] =
                Complex(std::polar(std::pow(length, -0.25),
                                   std::numbers::pi * static_cast<double>(half_steps) / length));
        }
        std::vector<Complex> extended;
        extended.reserve(product.size() * size);
        for (const Complex slower : product) {
            for (const Complex factor : factors) {
                extended.push_back(slower * factor);
            }
        }
        product = std::move(extended);
    }
    return product;
}

/// Moves index floor(N / 2) of one axis to index 0.
void move_center_to_start(std::vector<float>& values, const Shape& shape, std::size_t axis) {
    const std::size_t inner = element_count(Shape(shape.begin() + axis + 1, shape.end()));
    const std::size_t block = shape[axis] * inner;
    for (auto first = values.begin(); first != values.end(); first += block) {
        std::rotate(first, first + shape[axis] / 2 * inner, first + block);
    }
}

} // namespace

CenteredFft::Axes CenteredFft::split(const Shape& shape, const std::vector<std::size_t>& axes,
                                     const Shape& mask_shape) {
    Axes split;
    for (const std::size_t axis : axes) {
        require(axis < shape.size(), "centred FFT: the shape {} has no axis {}", to_string(shape),
                axis);
        (mask_shape[axis] > 1 ? split.masked : split.unmasked).push_back(axis);
    }
    return split;
}

CenteredFft::CenteredFft(const Context& context, const Shape& shape,
                         const std::vector<std::size_t>& axes)
    : CenteredFft(context, shape, axes, {}, {}) {}

CenteredFft::CenteredFft(const Context& context, const Shape& shape,
                         const std::vector<std::size_t>& axes, std::span<const float> mask,
                         const Shape& mask_shape)
    : InPlaceOperator(context, "centred FFT", shape), mask_shape_(with_rank_of(shape, mask_shape)),
      axes_(split(shape, axes, mask_shape_)), masked_fft_(context, shape, axes_.masked),
      unmasked_fft_(context, shape, axes_.unmasked) {
    Shape transformed(shape.size(), 1);
    for (const std::size_t axis : axes) {
        transformed[axis] = shape[axis];
    }
    center_.emplace(context, transformed, shape, shape);
    centering_ = context.upload(centering_factors(transformed));

    if (!mask.empty() || !mask_shape.empty()) {
        apply_mask_.emplace(context, mask_shape_, shape, shape);
        require(apply_mask_->works_in_place(), "centred FFT: a mask of {} does not fit into {}",
                to_string(mask_shape), to_string(shape));
        mask_ = context.allocate<float>(element_count(mask_shape_));
        transfer_ = context.allocate<float>(mask_.size());
        set_mask(mask);
    }
}

void CenteredFft::set_mask(std::span<const float> mask) {
    require(apply_mask_.has_value(), "centred FFT: the plan was made without a mask");
    require_size("centred FFT: the mask", mask.size(), mask_.size());
    require(std::ranges::all_of(mask, [](float weight) { return std::isfinite(weight); }),
            "centred FFT: the mask has a value that is not finite");

    std::vector<float> transfer(mask.begin(), mask.end());
    double gain = 1;
    for (const std::size_t axis : axes_.masked) {
        move_center_to_start(transfer, mask_shape_, axis);
        gain *= static_cast<double>(mask_shape_[axis]);
    }
    for (float& weight : transfer) {
        weight = static_cast<float>(weight / gain * weight);
    }
    context().upload(mask, mask_.view());
    context().upload(transfer, transfer_.view());
}

void CenteredFft::apply_forward(View<const Complex> x, View<Complex> y) {
    center_->run(centering_, x, y);
    unmasked_fft_.forward(y);
    masked_fft_.forward(y);
    center_->run(centering_, y, y);
    if (apply_mask_) {
        apply_mask_->run(mask_, y, y);
    }
}

void CenteredFft::apply_adjoint(View<const Complex> y, View<Complex> x) {
    if (apply_mask_) {
        apply_mask_->run(mask_, y, x);
        y = x;
    }
    center_->run(centering_, y, x, WeightForm::conjugate);
    masked_fft_.inverse(x);
    unmasked_fft_.inverse(x);
    center_->run(centering_, x, x, WeightForm::conjugate);
}

void CenteredFft::apply_normal(View<const Complex> x, View<Complex> result) {
    context().copy(x, result);
    if (apply_mask_) {
        masked_fft_.forward(result);
        apply_mask_->run(transfer_, result, result);
        masked_fft_.inverse(result);
    }
}

std::size_t CenteredFft::memory_bytes() const {
    return bytes_of(centering_, mask_, transfer_) + masked_fft_.memory_bytes() +
           unmasked_fft_.memory_bytes() + center_->memory_bytes() +
           (apply_mask_ ? apply_mask_->memory_bytes() : 0);
}

} // namespace reconcl
