#include "operators/differences.hpp"

#include "core/stretch_schedule.hpp"

#include <cmath>

namespace reconcl::detail {
namespace {

void check_axes(std::string_view name, const Shape& shape,
                const std::vector<DifferenceAxis>& axes) {
    require(!axes.empty() && axes.size() <= 4, "{}: give 1 to 4 axes, not {}", name, axes.size());
    for (const auto& [axis, weight, periodic] : axes) {
        require(axis < shape.size(), "{}: the shape {} has no axis {}", name, to_string(shape),
                axis);
        require(std::ranges::count(axes, axis, &DifferenceAxis::axis) == 1,
                "{}: axis {} is listed twice", name, axis);
        require(std::isfinite(weight), "{}: the weight of axis {} is not finite", name, axis);
    }
}

std::size_t stride_of(const Shape& shape, std::size_t axis) {
    return element_count(Shape(shape.begin() + axis + 1, shape.end()));
}

/// A row is all that lies inside the fastest axis with differences, or else that axis itself.
std::size_t row_length(const Shape& shape, const std::vector<DifferenceAxis>& axes) {
    std::size_t length = element_count(shape);
    for (const DifferenceAxis& listed : axes) {
        const std::size_t stride = stride_of(shape, listed.axis);
        if (shape[listed.axis] > 1) {
            length = std::min(length, stride > 1 ? stride : shape[listed.axis]);
        }
    }
    return length;
}

} // namespace

Differences::Differences(const Context& context, std::string_view name, const Shape& shape,
                         const std::vector<DifferenceAxis>& axes, Storage storage) {
    check_axes(name, shape, axes);
    length_ = row_length(shape, axes);
    rows_ = element_count(shape) / length_;

    std::vector<Axis> table;
    for (const auto& [axis, weight, periodic] : axes) {
        // An axis of size 1 has no differences, wherever it is taken to lie.
        const std::size_t stride = shape[axis] > 1 ? stride_of(shape, axis) : length_;
        table.push_back({shape[axis], stride, stride / length_, weight, periodic ? 1 : 0});
        squared_norm_ += shape[axis] > 1 ? 4.0 * weight * weight : 0;
    }
    axes_ = context.upload(table);

    const StretchSchedule schedule(context);
    grid_ = schedule.grid(rows_, length_);
    const Program program =
        schedule.program("operators/differences.cl", storage.is_complex,
                         {{"AXES", to_int(axes.size())}, {"COMPACT", storage.is_compact}});
    differences_ = program.kernel("differences");
    transposed_ = program.kernel("transposed_differences");
}

void Differences::forward(View<const float> x, View<float> field) const {
    differences_(grid_, x, field, rows_, length_, axes_, 0, 0.0F);
}

void Differences::adjoint(View<const float> field, View<float> x) const {
    transposed_(grid_, field, x, rows_, length_, axes_, 0, View<const float>(), 1.0F, 0);
}

void Differences::ascend(View<const float> x, float step, View<float> field) const {
    differences_(grid_, x, field, rows_, length_, axes_, 1, step);
}

void Differences::descend(View<const float> start, float step, View<const float> field,
                          View<float> result, bool non_negative) const {
    transposed_(grid_, field, result, rows_, length_, axes_, 1, start, -step, non_negative ? 1 : 0);
}

} // namespace reconcl::detail
