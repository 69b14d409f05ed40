#include "mri/calibration/lanczos.hpp"

#include "mri/calibration/schedule.hpp"
#include "mri/calibration/window_covariance.hpp"

#include <algorithm>

namespace reconcl::mri {
namespace {

/// Each part of a step is a launch that the whole device shares.
class SharedSteps final : public Lanczos {
public:
    SharedSteps(const Context& context, const EspiritLayout& layout, const LanczosBasis& basis)
        : schedule_(context), basis_(basis),
          program_(schedule_.program(context, "calibration/lanczos_shared.cl")),
          covariance_(context, layout, program_),
          overlaps_(context.allocate<Complex>(basis.entries.size())),
          find_overlaps_(program_.kernel("find_overlaps")),
          remove_overlaps_(program_.kernel("remove_overlaps")),
          finish_step_(program_.kernel("finish_step")) {}

    void set_block(std::span<const Complex> block) override { covariance_.set_block(block); }

    void take_steps(Range steps) override {
        const std::size_t half = overlaps_.size() / 2;
        for (std::size_t step = steps.first; step < steps.stop; ++step) {
            const View<Complex> next = vector(step + 1);
            covariance_.apply(vector(step), next);
            remove_overlaps(step + 1, next, overlaps_.view().first(half));
            remove_overlaps(step + 1, next, overlaps_.view().subview(half, half));
            finish_step_(schedule_.groups(1), next, overlaps_.view().subview(step, 1),
                         basis_.entries.subview(2 * step, 2), to_int(basis_.pitch));
        }
    }

    [[nodiscard]] std::size_t memory_bytes() const override {
        return bytes_of(overlaps_) + covariance_.memory_bytes();
    }

private:
    [[nodiscard]] View<Complex> vector(std::size_t step) const {
        return basis_.vectors.subview(step * basis_.pitch, basis_.pitch);
    }

    void remove_overlaps(std::size_t count, View<Complex> next, View<Complex> overlaps) {
        find_overlaps_(schedule_.groups(count), basis_.vectors, next, overlaps,
                       to_int(basis_.pitch));
        remove_overlaps_(schedule_.lanes_for(basis_.pitch), basis_.vectors, overlaps, next,
                         to_int(basis_.pitch), to_int(count));
    }

    CalibrationSchedule schedule_;
    LanczosBasis basis_;
    Program program_;
    WindowCovariance covariance_;
    Array<Complex> overlaps_;
    Kernel find_overlaps_, remove_overlaps_, finish_step_;
};

/// Ones at the elements of a plane at which a window starts, up to the last and in whole lanes.
std::vector<float> window_starts(const EspiritLayout& layout, std::size_t lanes) {
    const std::size_t width = layout.block[2];
    const std::size_t last = (layout.block[1] - layout.window[1] + 1) * width - layout.window[2];
    std::vector<float> inside(round_up(last + 1, lanes));
    for (std::size_t i = 0; i <= last; ++i) {
        inside[i] = i % width + layout.window[2] <= width ? 1 : 0;
    }
    return inside;
}

/// One work-item of a CPU takes whole steps on a plane.
class WholeSteps final : public Lanczos {
public:
    WholeSteps(const Context& context, const EspiritLayout& layout, const LanczosBasis& basis)
        : context_(context), schedule_(context), basis_(basis),
          conjugate_(context.allocate<Complex>(layout.coils * element_count(layout.block) +
                                               schedule_.lanes)),
          taps_(context.upload(
              corner_places({layout.coils, 1, layout.block[1], layout.block[2]}, layout.window))),
          inside_(context.upload(window_starts(layout, schedule_.lanes))),
          work_(context.allocate<Complex>(std::max(inside_.size(), basis.entries.size() / 2))),
          kernel_(schedule_.program(context, "calibration/lanczos_lanes.cl").kernel("take_steps")) {
        std::vector<int> starts;
        for (std::size_t start = 0; start < basis.vectors.size(); start += basis.pitch) {
            starts.push_back(to_int(start));
        }
        starts_ = context.upload(starts);
    }

    void set_block(std::span<const Complex> block) override {
        std::vector<Complex> conjugate(conjugate_.size());
        std::ranges::transform(block, conjugate.begin(), [](Complex value) { return conj(value); });
        context_.upload(conjugate, conjugate_.view());
    }

    void take_steps(Range steps) override {
        kernel_(schedule_.groups(1), conjugate_, taps_, to_int(taps_.size()), inside_,
                to_int(inside_.size()), basis_.vectors, starts_, to_int(basis_.pitch), work_,
                basis_.entries, to_int(steps.first), to_int(steps.stop));
    }

    [[nodiscard]] std::size_t memory_bytes() const override {
        return bytes_of(conjugate_, taps_, starts_, inside_, work_);
    }

private:
    Context context_;
    CalibrationSchedule schedule_;
    LanczosBasis basis_;
    Array<Complex> conjugate_;
    Array<int> taps_, starts_;
    Array<float> inside_;
    Array<Complex> work_;
    Kernel kernel_;
};

} // namespace

std::unique_ptr<Lanczos> plan_lanczos(const Context& context, const EspiritLayout& layout,
                                      const LanczosBasis& basis) {
    // Past this many products in a step, FFTs save more than their launches cost.
    constexpr std::size_t most_products = std::size_t{1} << 21U;
    if (CalibrationSchedule(context).group == 1 && layout.block[0] == 1 &&
        basis.pitch * element_count(layout.block) <= most_products) {
        return std::make_unique<WholeSteps>(context, layout, basis);
    }
    return std::make_unique<SharedSteps>(context, layout, basis);
}

} // namespace reconcl::mri
