#pragma once

#include <reconcl/context.hpp>
#include <reconcl/export.hpp>
#include <reconcl/shape.hpp>

namespace reconcl {

enum class WeightForm { plain, conjugate, squared_magnitude };

/// output = weights * input, element by element. Shapes line up at their last axes, as in NumPy.
/// An input or weights with size 1 on an axis repeat along it; an output with size 1 is the sum
/// over it. Each output element is summed by one work-item, which suits coils, not whole images.
///
/// T is float or Complex, and Weight is T or float.
template <class T, class Weight = T> class RECONCL_API BroadcastProduct {
public:
    BroadcastProduct(const Context& context, const Shape& weights, const Shape& input,
                     const Shape& output);

    /// Whether nothing is summed and the input is not repeated, so that it may be the output.
    [[nodiscard]] bool works_in_place() const noexcept { return works_in_place_; }

    void run(View<const Weight> weights, View<const T> input, View<T> output,
             WeightForm form = WeightForm::plain) const;

    [[nodiscard]] std::size_t memory_bytes() const;

private:
    std::size_t weights_size_;
    std::size_t input_size_;
    std::size_t output_size_;
    std::size_t rows_ = 0;
    bool works_in_place_ = true;
    Array<std::size_t> axes_;
    Array<std::size_t> terms_;
    Grid grid_;
    Kernel kernel_;
};

extern template class BroadcastProduct<float>;
extern template class BroadcastProduct<Complex>;
extern template class BroadcastProduct<Complex, float>;

} // namespace reconcl
