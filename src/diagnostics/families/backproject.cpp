#include "ct/angles.hpp"
#include "ct/parallel_backprojector.hpp"
#include "diagnostics/families.hpp"
#include "diagnostics/known_answers.hpp"

namespace reconcl::diagnostics {
namespace {

using ct::Interpolation;

/// Rows that are waves with a phase of their own, summed in float64 at some voxels.
class ParallelBeam final : public Workload {
public:
    ParallelBeam(const Context& context, StackShape projections, double voxel,
                 Interpolation interpolation)
        : context_(context), slices_(projections.rows), voxel_(voxel),
          size_(static_cast<std::size_t>(static_cast<double>(projections.columns) / voxel)),
          nearest_(interpolation == Interpolation::nearest),
          geometry_(ct::with_defaults({.detector = {.columns = projections.columns},
                                       .angles = ct::even_angles(1, 181, projections.frames),
                                       .volume = {{size_, size_}, {voxel, voxel}}})),
          coverage_(geometry_), layout_(geometry_, coverage_),
          plan_(context, geometry_, coverage_, interpolation, {{0, size_}, {0, size_}}),
          rows_(layout_.size(slices_)), volume_(context.allocate<float>(slices_ * size_ * size_)) {
        std::vector<float> wave(layout_.columns + 101);
        for (std::size_t i = 0; i < wave.size(); ++i) {
            wave[i] = static_cast<float>(std::sin(0.2 * static_cast<double>(i)));
        }
        for (std::size_t row = 0; row < rows_.size() / layout_.columns; ++row) {
            std::copy_n(&wave[row * row % 101], layout_.columns, &rows_[row * layout_.columns]);
        }
        filtered_ = context.upload(rows_);
    }

    void run() override { plan_.run(filtered_, volume_, slices_); }

    double error() override {
        context_.zero(volume_.view());
        run();
        const auto volume = context_.download(volume_);
        RelativeError error;
        for (const std::size_t i : sample_indices(volume.size(), 2000)) {
            error.add(volume[i], exact(i / size_ / size_, i / size_ % size_, i % size_));
        }
        return error.value();
    }

    /// Rounding moves some rays across the tie between two nearest columns.
    [[nodiscard]] double tolerance() const override { return nearest_ ? 5e-3 : 1e-4; }

    /// Only voxels in the scanned circle are updated, by two multiply-adds each.
    [[nodiscard]] Cost cost() const override {
        const double updates =
            std::numbers::pi / 4 * static_cast<double>(volume_.size() * layout_.views);
        return {.units = updates,
                .unit = "voxel updates",
                .bytes = static_cast<double>(filtered_.bytes().size + volume_.bytes().size),
                .flops = 4 * updates};
    }

private:
    [[nodiscard]] double exact(std::size_t slice, std::size_t row, std::size_t column) const {
        const double middle = static_cast<double>(size_ - 1) / 2;
        const double x = (static_cast<double>(column) - middle) * voxel_;
        const double y = (static_cast<double>(row) - middle) * voxel_;
        const double center = *geometry_.detector.center_column - layout_.first_column;
        double sum = 0;
        for (std::size_t view = 0; view < layout_.views && std::hypot(x, y) <= coverage_.radius;
             ++view) {
            const double angle = ct::to_radians(geometry_.angles[view]);
            const double place = center + x * std::cos(angle) + y * std::sin(angle);
            const double fraction = place - std::floor(place);
            const float* pair = &rows_[(view * slices_ + slice) * layout_.columns +
                                       static_cast<std::size_t>(place)];
            sum += std::lerp(pair[0], pair[1], nearest_ ? std::round(fraction) : fraction);
        }
        return sum;
    }

    Context context_;
    std::size_t slices_;
    double voxel_;
    std::size_t size_;
    bool nearest_;
    ct::Geometry geometry_;
    ct::Coverage coverage_;
    ct::FilteredLayout layout_;
    ct::ParallelBackprojector plan_;
    std::vector<float> rows_;
    Array<float> filtered_;
    Array<float> volume_;
};

Case parallel_case(const std::string& kind, StackShape projections, double voxel = 1,
                   Interpolation interpolation = Interpolation::linear) {
    return make_case<ParallelBeam>("parallel" + kind + " " + to_string(projections), projections,
                                   voxel, interpolation);
}

std::vector<Case> cases(Scale scale) {
    if (scale == Scale::cpu) {
        return {parallel_case("", {512, 32, 512})};
    }
    if (scale == Scale::gpu) {
        return {parallel_case("", {1500, 16, 2048})};
    }
    return {parallel_case("", {19, 9, 37}),
            parallel_case(", nearest", {5, 3, 21}, 1, Interpolation::nearest),
            parallel_case(", coarse voxels", {7, 5, 340}, 31)};
}

} // namespace

Family backproject_family() {
    return {.name = "backproject",
            .cases = cases,
            .hot_kernels = {"backproject_staged", "backproject_direct"}};
}

} // namespace reconcl::diagnostics
