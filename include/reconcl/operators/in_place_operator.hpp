#pragma once

#include <reconcl/export.hpp>
#include <reconcl/operators/linear_operator.hpp>

namespace reconcl {

/// A square operator that can also overwrite its input, which spares a chain an array and a copy.
/// Its three apply functions must accept an output that is the very same view as the input.
template <class T> class RECONCL_API InPlaceOperator : public LinearOperator<T> {
public:
    void forward_in_place(View<T> data);
    void adjoint_in_place(View<T> data);
    void normal_in_place(View<T> data);

protected:
    InPlaceOperator(Context context, std::string name, const Shape& shape);

    void set_up_normal() override {}
    void apply_normal(View<const T> x, View<T> result) override;

private:
    void check(View<const T> data) const;
};

extern template class InPlaceOperator<float>;
extern template class InPlaceOperator<Complex>;

} // namespace reconcl
