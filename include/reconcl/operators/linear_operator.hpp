#pragma once

#include <reconcl/context.hpp>
#include <reconcl/export.hpp>
#include <reconcl/shape.hpp>

#include <string>

namespace reconcl {

/// A linear map y = A x between device arrays of float or Complex. Calls queue work on the
/// operator's context, overwrite their output, and need an input and output that do not overlap.
///
/// A new operator overrides apply_forward and apply_adjoint, which get views of the right sizes.
template <class T> class RECONCL_API LinearOperator {
public:
    using value_type = T;

    LinearOperator(const LinearOperator&) = delete;
    LinearOperator& operator=(const LinearOperator&) = delete;
    virtual ~LinearOperator() = default;

    [[nodiscard]] const Context& context() const noexcept { return context_; }
    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    [[nodiscard]] const Shape& domain() const noexcept { return domain_; } ///< The shape of x.
    [[nodiscard]] const Shape& range() const noexcept { return range_; }   ///< The shape of y.

    /// y = A x
    void forward(View<const T> x, View<T> y);
    /// x = A^H y, the exact conjugate transpose.
    void adjoint(View<const T> y, View<T> x);
    /// result = A^H A x
    void normal(View<const T> x, View<T> result);

    /// Compiles and allocates what normal() needs, which its first call otherwise does.
    void prepare_normal();

    /// The device memory that the operator holds.
    [[nodiscard]] virtual std::size_t memory_bytes() const { return between_.bytes().size; }

protected:
    LinearOperator(Context context, std::string name, Shape domain, Shape range);

    virtual void apply_forward(View<const T> x, View<T> y) = 0;
    virtual void apply_adjoint(View<const T> y, View<T> x) = 0;

    /// Override both where A^H A has a cheaper form than the two calls. set_up_normal runs once.
    virtual void set_up_normal();
    virtual void apply_normal(View<const T> x, View<T> result);

private:
    void check(std::string_view call, View<const T> input, const Shape& input_shape,
               View<const T> output, const Shape& output_shape) const;

    Context context_;
    std::string name_;
    Shape domain_;
    Shape range_;
    bool normal_is_ready_ = false;
    Array<T> between_;
};

extern template class LinearOperator<float>;
extern template class LinearOperator<Complex>;

} // namespace reconcl
