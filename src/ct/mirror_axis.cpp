#include "ct/mirror_axis.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace reconcl::ct {
namespace {

/// Binomial smoothing, about 1.4 columns wide. It lowers the noise, and makes the mismatch a
/// parabola around its minimum.
void smooth(RowProfile& profile) {
    for (int pass = 0; pass < 4; ++pass) {
        double before = profile.front();
        for (std::size_t i = 0; i < profile.size(); ++i) {
            const double own = profile[i];
            profile[i] = (before + 2 * own + profile[std::min(i + 1, profile.size() - 1)]) / 4;
            before = own;
        }
    }
}

RowProfile running_sum(const RowProfile& profile, int power) {
    RowProfile sums(profile.size() + 1);
    for (std::size_t i = 0; i < profile.size(); ++i) {
        sums[i + 1] = sums[i] + (power == 2 ? profile[i] * profile[i] : profile[i]);
    }
    return sums;
}

/// By twice the axis, over the columns in common. A drift of the beam offsets a whole profile, so
/// the mean difference does not count.
struct Mismatch {
    RowProfile difference; ///< The variance of front - mirrored back.
    RowProfile structure;  ///< The variances of the two, which it equals if they are unrelated.
};

void add_pair(const MirroredPair& pair, Mismatch& mismatch) {
    const std::size_t width = pair.front.size();
    RowProfile products(2 * width - 1);
    for (std::size_t u = 0; u < width; ++u) {
        const double front = pair.front[u];
        for (std::size_t v = 0; v < width; ++v) {
            products[u + v] += front * pair.back[v];
        }
    }
    const RowProfile front = running_sum(pair.front, 1);
    const RowProfile back = running_sum(pair.back, 1);
    const RowProfile front_squares = running_sum(pair.front, 2);
    const RowProfile back_squares = running_sum(pair.back, 2);
    for (std::size_t twice = 0; twice < products.size(); ++twice) {
        const std::size_t first = twice < width ? 0 : twice - width + 1;
        const std::size_t stop = std::min(twice + 1, width);
        const auto count = static_cast<double>(stop - first);
        const auto mean = [&](const RowProfile& sums) {
            return (sums[stop] - sums[first]) / count;
        };
        const double structure = mean(front_squares) - mean(front) * mean(front) +
                                 mean(back_squares) - mean(back) * mean(back);
        mismatch.structure[twice] += structure;
        mismatch.difference[twice] +=
            structure - 2 * (products[twice] / count - mean(front) * mean(back));
    }
}

/// Noise and a drifting beam raise the whole valley of the mismatch, and can put its lowest point
/// anywhere on the valley's floor.
double leeway_around(std::size_t best, const Mismatch& mismatch, double floor) {
    const double least = mismatch.difference[best] / mismatch.structure[best];
    std::size_t farthest = 0;
    for (const bool upward : {false, true}) {
        const std::size_t room = upward ? mismatch.structure.size() - 1 - best : best;
        for (std::size_t step = 1; step < room / 2; ++step) {
            const std::size_t twice = upward ? best + step : best - step;
            if (mismatch.difference[twice] + floor < 1.1 * least * mismatch.structure[twice]) {
                farthest = std::max(farthest, step);
            }
        }
    }
    return static_cast<double>(farthest) / 2;
}

} // namespace

std::optional<MirrorAxis> find_mirror_axis(std::vector<MirroredPair> pairs, double least_overlap) {
    const std::size_t width = pairs.front().front.size();
    Mismatch mismatch{RowProfile(2 * width - 1), RowProfile(2 * width - 1)};
    double power = 0;
    for (MirroredPair& pair : pairs) {
        smooth(pair.front);
        smooth(pair.back);
        add_pair(pair, mismatch);
        power += running_sum(pair.front, 2).back() / static_cast<double>(width);
    }
    const double whole_structure = mismatch.structure[width - 1];
    if (whole_structure <= 1e-12 * power || width < 4) {
        const double middle = static_cast<double>(width - 1) / 2;
        return MirrorAxis{.column = middle, .leeway = middle};
    }

    // The floor makes an overlap of nothing but air count as unrelated.
    const double floor = 1e-4 * whole_structure;
    const auto cost = [&](std::size_t twice) {
        return (mismatch.difference[twice] + floor) / (mismatch.structure[twice] + floor);
    };
    const auto margin =
        static_cast<std::size_t>(std::max(least_overlap * static_cast<double>(width),
                                          std::min(12.0, static_cast<double>(width) / 2)));
    const std::size_t lowest = margin - 1;
    const std::size_t highest = 2 * width - 1 - margin;
    std::size_t best = lowest;
    for (std::size_t twice = lowest; twice <= highest; ++twice) {
        best = cost(twice) < cost(best) ? twice : best;
    }
    if (best == lowest || best == highest || cost(best) > 0.6) {
        return std::nullopt;
    }
    // The floor would pull the minimum toward more structure, so the parabola leaves it out.
    const auto exact = [&](std::size_t twice) {
        return mismatch.difference[twice] / mismatch.structure[twice];
    };
    while (best - 1 > lowest && exact(best - 1) < exact(best)) {
        --best;
    }
    while (best + 1 < highest && exact(best + 1) < exact(best)) {
        ++best;
    }
    const double curvature = exact(best - 1) - 2 * exact(best) + exact(best + 1);
    const double vertex = curvature > 0 ? (exact(best - 1) - exact(best + 1)) / (2 * curvature) : 0;
    return MirrorAxis{(static_cast<double>(best) + std::clamp(vertex, -1.0, 1.0)) / 2, cost(best),
                      leeway_around(best, mismatch, floor)};
}

} // namespace reconcl::ct
