#include "core/lane_fft.hpp"

#include "runtime/integers.hpp"
#include "runtime/planning.hpp"

#include <algorithm>
#include <numbers>

namespace reconcl::detail {
namespace {

std::vector<std::size_t> prime_factors(std::size_t number) {
    std::vector<std::size_t> factors;
    for (std::size_t prime = 2; prime * prime <= number; ++prime) {
        for (; number % prime == 0; number /= prime) {
            factors.push_back(prime);
        }
    }
    if (number > 1) {
        factors.push_back(number);
    }
    return factors;
}

class LaneFft final : public AxisFft {
public:
    LaneFft(const Context& context, AxisLayout layout, const Pruning& pruning)
        : layout_(layout), gap_(pruning.gap), blocks_(context.upload(pruning.blocks)) {
        if (!blocks_.empty()) {
            layout_.outer = layout.outer = blocks_.size();
        }
        const Defines tuning = context.tuning("fft");
        const std::size_t lanes = tuned_size(tuning, "LANES");
        const std::size_t group = tuned_size(tuning, "GROUP");
        kernel_ = context
                      .program("core/fft_lanes.cl",
                               {{"LANES", tuning.at("LANES")}, {"GROUP", tuning.at("GROUP")}})
                      .kernel("fft_lanes");

        // Lanes go along whichever batch axis fills them better.
        const std::size_t row_tasks = ceil_div(layout.outer, lanes);
        const std::size_t column_tasks = layout.outer * ceil_div(layout.inner, lanes);
        across_rows_ = layout.inner < lanes && row_tasks * layout.inner <= column_tasks;
        const std::size_t interleaved = across_rows_ ? layout.inner : 1;

        // Rows move in whole squares, which may reach a little past their end.
        const LaneFftTables tables(layout.length);
        std::vector<int> places(round_up(layout.length * interleaved, lanes));
        for (std::size_t i = 0; i < layout.length * interleaved; ++i) {
            places[i] =
                tables.places[i / interleaved] * to_int(interleaved) + to_int(i % interleaved);
        }
        work_size_ = places.size() + tables.largest_radix;

        constexpr std::size_t work_space_limit = std::size_t{64} << 20U;
        const std::size_t worker_size = work_size_ * lanes;
        const std::size_t workers =
            std::min({across_rows_ ? row_tasks : column_tasks,
                      tuned_size(tuning, "WORKERS_PER_UNIT") * context.device().compute_units,
                      ceil_div(work_space_limit, worker_size * sizeof(Complex))});
        grid_ = {.items = {round_up(workers, group)}, .group = {group}};

        radices_ = context.upload(tables.radices);
        roots_ = context.upload(roots_of_unity(layout.length));
        places_ = context.upload(places);
        work_space_ = context.allocate<Complex>(grid_.items.x * worker_size);
    }

    void run(View<Complex> data, Direction direction) override {
        kernel_(grid_, data, layout_.outer, to_int(layout_.length), layout_.inner, blocks_,
                blocks_.empty() ? 0 : 1, to_int(gap_.first), to_int(gap_.stop),
                across_rows_ ? 1 : 0, direction == Direction::forward ? 1.0F : -1.0F, radices_,
                roots_, places_, work_space_, to_int(work_size_));
    }

    [[nodiscard]] std::size_t memory_bytes() const override {
        return bytes_of(blocks_, radices_, roots_, places_, work_space_);
    }

private:
    AxisLayout layout_;
    Range gap_;
    Array<int> blocks_;
    bool across_rows_ = false;
    std::size_t work_size_ = 0;
    Grid grid_;
    Kernel kernel_;
    Array<int> radices_;
    Array<Complex> roots_;
    Array<int> places_;
    Array<Complex> work_space_;
};

} // namespace

std::vector<Complex> roots_of_unity(std::size_t length) {
    std::vector<Complex> roots(length);
    const double step = -2 * std::numbers::pi / static_cast<double>(length);
    for (std::size_t k = 0; k < length; ++k) {
        roots[k] = Complex(std::polar(1.0, step * static_cast<double>(k)));
    }
    return roots;
}

std::size_t largest_prime_factor(std::size_t number) {
    return number > 1 ? prime_factors(number).back() : 1;
}

bool prefers_lane_fft(const Context& context, std::size_t length) {
    // Beyond these the lane transform outgrows the cache, or loses to Bluestein's method.
    return context.tuning("fft").at("VKFFT") == 0 && length <= 65536 &&
           largest_prime_factor(length) <= 2048;
}

LaneFftTables::LaneFftTables(std::size_t length) : places(length) {
    std::size_t rest = length;
    // 4 x 4 takes fewer operations than 8 x 2.
    for (; rest % 8 == 0 && rest % 32 != 16; rest /= 8) {
        radices.push_back(8);
    }
    for (; rest % 4 == 0; rest /= 4) {
        radices.push_back(4);
    }
    for (const std::size_t prime : prime_factors(rest)) {
        radices.push_back(to_int(prime));
        largest_radix = prime;
    }

    // Decimation in frequency reverses the digits of an index.
    for (int frequency = 0; frequency < to_int(length); ++frequency) {
        int digits = frequency;
        int& place = places[static_cast<std::size_t>(frequency)];
        for (const int radix : radices) {
            place = place * radix + digits % radix;
            digits /= radix;
        }
    }
}

std::unique_ptr<AxisFft> plan_lane_fft(const Context& context, AxisLayout layout,
                                       const Pruning& pruning) {
    return std::make_unique<LaneFft>(context, layout, pruning);
}

} // namespace reconcl::detail
