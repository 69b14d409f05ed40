#include "core/elements.hpp"
#include "diagnostics/families.hpp"
#include "diagnostics/known_answers.hpp"

#include <reconcl/broadcast.hpp>
#include <reconcl/noise.hpp>
#include <reconcl/solvers/penalties.hpp>
#include <reconcl/solvers/total_variation.hpp>

#include <algorithm>
#include <array>

namespace reconcl::diagnostics {
namespace {

using Number = std::complex<double>;

template <class T> std::vector<T> uniform_values(std::size_t count, unsigned seed) {
    if constexpr (detail::is_complex<T>) {
        return uniform_complexes(count, seed);
    } else {
        return uniform_reals(count, seed);
    }
}

/// A job that takes a random array to another of its size, and that memory bandwidth limits.
template <class T> class ArrayWorkload : public Workload {
public:
    double error() final {
        run();
        const auto result = context_.download(result_);
        RelativeError error;
        for (const std::size_t i : sample_indices(result.size(), 20'000)) {
            error.add(result[i], expected(i));
        }
        return error.value();
    }

    [[nodiscard]] double tolerance() const override { return 2e-6; }

    [[nodiscard]] Cost cost() const final {
        const auto size = static_cast<double>(values_.size());
        return {.units = size, .unit = "elements", .bytes = arrays_moved_ * sizeof(T) * size};
    }

protected:
    ArrayWorkload(const Context& context, std::size_t size, double arrays_moved)
        : context_(context), values_(uniform_values<T>(size, 1)), x_(context.upload(values_)),
          result_(context.allocate<T>(size)), arrays_moved_(arrays_moved) {}

    [[nodiscard]] virtual Number expected(std::size_t index) const = 0;

    Context context_;
    std::vector<T> values_;
    Array<T> x_;
    Array<T> result_;

private:
    double arrays_moved_;
};

/// An image times coil maps, then the sum of those times the maps' conjugates.
template <class T, class Weight> class CoilMaps final : public ArrayWorkload<T> {
public:
    CoilMaps(const Context& context, std::size_t coils, std::size_t pixels)
        : ArrayWorkload<T>(context, pixels,
                           2 + 2 * static_cast<double>(coils * (sizeof(T) + sizeof(Weight))) /
                                   sizeof(T)),
          map_values_(uniform_values<Weight>(coils * pixels, 2)),
          maps_(context.upload(map_values_)), images_(context.allocate<T>(coils * pixels)),
          spread_(context, {coils, pixels}, {pixels}, {coils, pixels}),
          gather_(context, {coils, pixels}, {coils, pixels}, {pixels}) {}

    void run() override {
        spread_.run(maps_, this->x_, images_);
        gather_.run(maps_, images_, this->result_, WeightForm::conjugate);
    }

private:
    [[nodiscard]] Number expected(std::size_t index) const override {
        double power = 0;
        for (std::size_t i = index; i < map_values_.size(); i += this->values_.size()) {
            power += std::norm(Number(map_values_[i]));
        }
        return power * Number(this->values_[index]);
    }

    std::vector<Weight> map_values_;
    Array<Weight> maps_;
    Array<T> images_;
    BroadcastProduct<T, Weight> spread_, gather_;
};

/// One dual and one primal step of periodic total variation in a volume, from a field of zeros.
template <class T> class VariationStep final : public ArrayWorkload<T> {
public:
    VariationStep(const Context& context, const Shape& shape, DualStorage storage)
        : ArrayWorkload<T>(context, element_count(shape), storage == DualStorage::full ? 15 : 7),
          shape_(shape), storage_(storage),
          term_(context, shape, {{0, 1, true}, {1, 1, true}, {2, 1, true}}, 1, storage) {}

    void run() override {
        term_.reset();
        term_.ascend(this->x_, 1);
        term_.descend(this->x_, 1, this->result_, false);
    }

    [[nodiscard]] double tolerance() const override {
        return storage_ == DualStorage::full ? 2e-6 : 2e-3;
    }

private:
    [[nodiscard]] std::size_t moved(std::size_t index, std::size_t axis, std::size_t steps) const {
        const std::size_t stride =
            std::array{shape_[1] * shape_[2], shape_[2], std::size_t{1}}[axis];
        const std::size_t place = index / stride % shape_[axis];
        return index - place * stride + (place + steps) % shape_[axis] * stride;
    }

    [[nodiscard]] Number field(std::size_t index, std::size_t axis) const {
        std::array<Number, 3> slopes;
        double squared_length = 0;
        for (std::size_t a = 0; a < slopes.size(); ++a) {
            slopes[a] = Number(this->values_[moved(index, a, 1)]) - Number(this->values_[index]);
            squared_length += std::norm(slopes[a]);
        }
        return slopes[axis] / std::sqrt(std::max(squared_length, 1.0));
    }

    [[nodiscard]] Number expected(std::size_t index) const override {
        Number value(this->values_[index]);
        for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
            value += field(index, axis) - field(moved(index, axis, shape_[axis] - 1), axis);
        }
        return value;
    }

    Shape shape_;
    DualStorage storage_;
    TotalVariationTerm<T> term_;
};

/// Soft thresholding, then non-negativity.
template <class T> class ShrinkAndClip final : public ArrayWorkload<T> {
public:
    ShrinkAndClip(const Context& context, std::size_t size)
        : ArrayWorkload<T>(context, size, 6), shrink_(context, {size}, threshold),
          clip_(context, {size}) {}

    void run() override {
        this->context_.copy(this->x_, this->result_.view());
        shrink_.apply(this->result_, 1);
        clip_.apply(this->result_, 1);
    }

private:
    static constexpr float threshold = 0.25F;

    [[nodiscard]] Number expected(std::size_t index) const override {
        const Number value(this->values_[index]);
        return std::max(value.real(), 0.0) * std::max(1 - threshold / std::abs(value), 0.0);
    }

    L1Norm<T> shrink_;
    NonNegativity<T> clip_;
};

/// Its known answer is a variance of 1, within five standard errors.
class Noise final : public Workload {
public:
    Noise(const Context& context, std::size_t size)
        : context_(context), noise_(context), algebra_(context),
          data_(context.allocate<float>(size)), size_(static_cast<double>(size)) {}

    void run() override {
        context_.zero(data_.view());
        noise_.add(data_.view(), 1, 1);
    }

    double error() override {
        run();
        return std::abs(std::pow(algebra_.norm(data_), 2) / size_ - 1);
    }

    [[nodiscard]] double tolerance() const override { return 5 * std::sqrt(2 / size_); }

    [[nodiscard]] Cost cost() const override {
        return {.units = size_, .unit = "elements", .bytes = sizeof(float) * size_};
    }

private:
    Context context_;
    GaussianNoise noise_;
    VectorAlgebra<float> algebra_;
    Array<float> data_;
    double size_;
};

template <class T, class Weight = T>
Case coil_case(std::string_view kind, std::size_t coils, std::size_t pixels) {
    return make_case<CoilMaps<T, Weight>>(fmt::format("{} {} x {}", kind, coils, pixels), coils,
                                          pixels);
}

template <class T> Case variation_case(const Shape& shape, DualStorage storage) {
    return make_case<VariationStep<T>>(
        fmt::format("{}{} total variation {}", storage == DualStorage::compact ? "compact " : "",
                    detail::is_complex<T> ? "complex" : "real", to_string(shape)),
        shape, storage);
}

std::vector<Case> cases(Scale scale) {
    if (scale != Scale::tiny) {
        const std::size_t slices = scale == Scale::cpu ? 128 : 512;
        return {coil_case<Complex>("coil maps", 16, slices * 4096),
                variation_case<float>({slices, 256, 256}, DualStorage::full)};
    }
    return {coil_case<Complex>("coil maps", 3, 37),
            coil_case<Complex, float>("real weights", 3, 37),
            coil_case<float>("real data", 3, 37),
            variation_case<Complex>({3, 4, 19}, DualStorage::full),
            variation_case<float>({3, 4, 19}, DualStorage::compact),
            make_case<ShrinkAndClip<Complex>>("complex penalties 37", std::size_t{37}),
            make_case<Noise>("noise 2001", std::size_t{2001})};
}

} // namespace

Family operators_family() {
    return {
        .name = "operators",
        .cases = cases,
        .hot_kernels = {"broadcast_product", "differences", "transposed_differences", "shrink"}};
}

} // namespace reconcl::diagnostics
