#include <reconcl/noise.hpp>

#include "core/stretch_schedule.hpp"

#include <cmath>
#include <numbers>

namespace reconcl {

GaussianNoise::GaussianNoise(const Context& context)
    : schedule_(std::make_shared<detail::StretchSchedule>(context)),
      kernel_(schedule_->program("core/noise.cl", false).kernel("add_noise")) {}

void GaussianNoise::add(View<float> data, float deviation, std::uint64_t seed) const {
    require(std::isfinite(deviation) && deviation >= 0,
            "noise: the standard deviation must be finite and not negative");
    kernel_(schedule_->grid(1, ceil_div(data.size(), 2)), data, data.size(), deviation, seed);
}

void GaussianNoise::add(View<Complex> data, float deviation, std::uint64_t seed) const {
    add(data.as<float>(), deviation / std::numbers::sqrt2_v<float>, seed);
}

} // namespace reconcl
