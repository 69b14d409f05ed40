#include "reference/arrays.hpp"

#include <algorithm>
#include <numbers>

namespace reconcl::reference {
namespace {

Shape place_of(std::size_t index, const Shape& shape) {
    Shape place(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
        place[axis] = index % shape[axis];
    }
    return place;
}

/// Places wrap round, so an axis of size 1 repeats.
std::size_t index_of(const Shape& place, const Shape& shape) {
    std::size_t index = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        index = index * shape[axis] + place[axis] % shape[axis];
    }
    return index;
}

} // namespace

Signal multiply_sum(const Signal& weights, const Shape& weights_shape, const Signal& input,
                    const Shape& input_shape, const Shape& output_shape) {
    Shape whole(output_shape.size());
    for (std::size_t axis = 0; axis < whole.size(); ++axis) {
        whole[axis] = std::max({weights_shape[axis], input_shape[axis], output_shape[axis]});
    }
    Signal output(element_count(output_shape));
    for (std::size_t i = 0; i < element_count(whole); ++i) {
        const Shape place = place_of(i, whole);
        output[index_of(place, output_shape)] +=
            weights[index_of(place, weights_shape)] * input[index_of(place, input_shape)];
    }
    return output;
}

Signal differences(const Signal& x, const Shape& shape, const std::vector<DifferenceAxis>& axes) {
    Signal field;
    for (const auto& [axis, weight, periodic] : axes) {
        for (std::size_t i = 0; i < x.size(); ++i) {
            Shape next = place_of(i, shape);
            const bool exists = ++next[axis] < shape[axis] || periodic;
            field.push_back(exists ? double{weight} * (x[index_of(next, shape)] - x[i]) : 0.0);
        }
    }
    return field;
}

Signal centered_dft(Signal data, const Shape& shape, const std::vector<std::size_t>& axes) {
    for (const std::size_t axis : axes) {
        const auto length = static_cast<double>(shape[axis]);
        const double center = std::floor(length / 2);
        Signal spectrum(data.size());
        for (std::size_t i = 0; i < data.size(); ++i) {
            Shape place = place_of(i, shape);
            const double k = static_cast<double>(place[axis]) - center;
            for (place[axis] = 0; place[axis] < shape[axis]; ++place[axis]) {
                const double n = static_cast<double>(place[axis]) - center;
                spectrum[i] +=
                    data[index_of(place, shape)] *
                    std::polar(1 / std::sqrt(length), -2 * std::numbers::pi * k * n / length);
            }
        }
        data = std::move(spectrum);
    }
    return data;
}

} // namespace reconcl::reference
