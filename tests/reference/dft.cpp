#include "reference/dft.hpp"

#include <numbers>

namespace reconcl::reference {

Signal dft(Signal data, const Shape& shape, const std::vector<std::size_t>& axes, int sign) {
    for (const std::size_t axis : axes) {
        const std::size_t length = shape[axis];
        const std::size_t stride = element_count(Shape(shape.begin() + axis + 1, shape.end()));
        Signal roots(length);
        for (std::size_t n = 0; n < length; ++n) {
            roots[n] = std::polar(1.0, sign * 2 * std::numbers::pi * double(n) / double(length));
        }
        Signal result(data.size());
        for (std::size_t i = 0; i < data.size(); ++i) {
            const std::size_t k = i / stride % length;
            for (std::size_t n = 0; n < length; ++n) {
                result[i] += data[i - k * stride + n * stride] * roots[k * n % length];
            }
        }
        data = std::move(result);
    }
    return data;
}

} // namespace reconcl::reference
