#include "operators/nufft/bins.hpp"

#include "runtime/integers.hpp"
#include "runtime/planning.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <map>
#include <numeric>
#include <thread>

namespace reconcl::detail {
namespace {

Sizes bin_counts(const GriddingLayout& layout) {
    return {ceil_div(layout.grid.sizes[0], layout.bin[0]),
            ceil_div(layout.grid.sizes[1], layout.bin[1]),
            ceil_div(layout.grid.sizes[2], layout.bin[2])};
}

/// Each task is listed twice: in its round, and in the order of the grid.
std::size_t most_tasks(const GriddingLayout& layout) {
    return 2 * (std::min(volume(bin_counts(layout)), layout.points) + layout.spare_tiles());
}

std::size_t blocks_per_bin(const GriddingLayout& layout, std::size_t axes) {
    std::size_t blocks = 1;
    for (std::size_t axis = 0; axis < axes; ++axis) {
        blocks *= layout.bin[axis] / layout.block[axis];
    }
    return blocks;
}

/// For every few cells along an axis, their term of the key that sorts by bin and then by block.
std::vector<int> key_terms(const GriddingLayout& layout, std::size_t axis) {
    const Sizes bins = bin_counts(layout);
    const std::size_t bin_stride = std::accumulate(bins.begin(), bins.begin() + axis,
                                                   blocks_per_bin(layout, 3), std::multiplies());
    const std::size_t blocks = layout.bin[axis] / layout.block[axis];
    std::vector<int> terms(ceil_div(layout.grid.sizes[axis], shortest_edge));
    for (std::size_t i = 0; i < terms.size(); ++i) {
        const std::size_t block = i * shortest_edge / layout.block[axis];
        terms[i] =
            to_int(block / blocks * bin_stride + block % blocks * blocks_per_bin(layout, axis));
    }
    return terms;
}

/// Places points along one axis of the grid.
class AxisPlacer {
public:
    AxisPlacer() = default;
    AxisPlacer(const GriddingLayout& layout, const ImageAxes& image, std::size_t axis,
               const std::vector<int>& terms)
        : column_(image.columns[axis]), half_period_(static_cast<float>(image.sizes[axis]) / 2),
          extent_(static_cast<std::int64_t>(layout.grid.sizes[axis]) << Bins::fraction_bits),
          scale_(static_cast<double>(extent_) / (2 * half_period_)),
          lead_((static_cast<std::int64_t>(layout.window.width()) - 2)
                << (Bins::fraction_bits - 1)),
          bin_mask_((static_cast<std::int64_t>(layout.bin[axis]) << Bins::fraction_bits) - 1),
          terms_(terms.data()) {}

    /// Where the point's window begins in the grid, in fixed point. Integers cannot round to a
    /// cell outside the grid.
    [[nodiscard]] std::int64_t position(const float* point) const {
        float k = point[column_];
        if (std::abs(k) > half_period_) [[unlikely]] {
            k = std::remainder(k, 2 * half_period_);
        }
        const std::int64_t start = static_cast<std::int64_t>(k * scale_) - lead_;
        return start + (start < 0 ? extent_ : 0);
    }

    [[nodiscard]] int key(std::int64_t position) const {
        return terms_[static_cast<std::size_t>(position >> Bins::fraction_bits) / shortest_edge];
    }

    [[nodiscard]] int within_bin(std::int64_t position) const {
        return static_cast<int>(position & bin_mask_);
    }

private:
    std::size_t column_ = 0;
    float half_period_ = 1;
    std::int64_t extent_ = 0;
    double scale_ = 0;
    std::int64_t lead_ = 0;
    std::int64_t bin_mask_ = 0;
    const int* terms_ = nullptr;
};

/// Calls use(key, record) for some of the points.
template <std::size_t Rank, class Use>
void place_points(const std::array<AxisPlacer, Rank> axes, const float* points,
                  std::size_t column_count, Range some, Use use) {
    for (std::size_t i = some.first; i < some.stop; ++i) {
        std::array<int, Rank + 1> record{static_cast<int>(i)};
        int key = 0;
#pragma GCC unroll 3
        for (std::size_t axis = 0; axis < Rank; ++axis) {
            const std::int64_t position = axes[axis].position(&points[i * column_count]);
            key += axes[axis].key(position);
            record[axis + 1] = axes[axis].within_bin(position);
        }
        use(key, record);
    }
}

/// A stable counting sort into `records`. Gives the first point of each bin, and then their number.
/// Threads take shares of the points, and the order does not depend on how many there are.
template <std::size_t Rank>
std::vector<int> sort_points(std::span<const float> points, const GriddingLayout& layout,
                             const ImageAxes& image, std::span<int> records) {
    std::array<std::vector<int>, Rank> terms;
    std::array<AxisPlacer, Rank> axes;
    for (std::size_t axis = 0; axis < Rank; ++axis) {
        terms[axis] = key_terms(layout, axis);
        axes[axis] = AxisPlacer(layout, image, axis, terms[axis]);
    }
    const std::size_t blocks = blocks_per_bin(layout, Rank);
    const std::size_t keys = to_int(volume(bin_counts(layout)) * blocks);
    // A share must repay its thread and its own table of counts.
    const std::size_t shares =
        std::clamp<std::size_t>(layout.points / std::max<std::size_t>(keys, 1U << 15U), 1,
                                std::clamp(std::thread::hardware_concurrency(), 1U, 16U));
    std::vector<std::vector<int>> starts(shares,
                                         std::vector<int>(keys + 16)); // In separate cache lines.
    const auto for_each_point = [&](auto use) {
        const auto place = [&](std::size_t share) {
            place_points(axes, points.data(), image.column_count,
                         {layout.points * share / shares, layout.points * (share + 1) / shares},
                         [use, own = starts[share].data()](int key, const auto& record) {
                             use(own[key], record);
                         });
        };
        std::vector<std::future<void>> others;
        for (std::size_t share = 1; share < shares; ++share) {
            others.push_back(std::async(std::launch::async, place, share));
        }
        place(0);
    };

    for_each_point([](int& count, const auto&) { ++count; });
    std::vector<int> bin_starts;
    int total = 0;
    for (std::size_t bin = 0; bin < keys; bin += blocks) {
        bin_starts.push_back(total);
        for (std::size_t key = bin; key < bin + blocks; ++key) {
            for (std::vector<int>& own : starts) {
                total += std::exchange(own[key], total);
            }
        }
    }
    bin_starts.push_back(total);
    for_each_point([first = records.data()](int& next, const auto& record) {
        int* place = first + record.size() * next++;
#pragma GCC unroll 4
        for (const int value : record) {
            *place++ = value;
        }
    });
    return bin_starts;
}

/// A colour for each bin along an axis, such that tiles of one colour do not overlap, even where
/// they wrap round.
std::vector<std::size_t> colour_bins(std::size_t cells, std::size_t bin, std::size_t tile) {
    std::vector<Range> covered;
    std::vector<std::size_t> colours;
    for (std::size_t origin = 0; origin < cells; origin += bin) {
        auto free = std::ranges::find_if(covered, [&](Range range) {
            return origin >= range.stop && origin + tile <= cells + range.first;
        });
        if (free == covered.end()) {
            free = covered.insert(free, {origin, origin});
        }
        free->stop = origin + tile;
        colours.push_back(static_cast<std::size_t>(free - covered.begin()));
    }
    return colours;
}

} // namespace

std::size_t count_points(std::span<const float> points, std::size_t column_count,
                         std::size_t frames) {
    require(frames > 0 && !points.empty() && points.size() % frames == 0 &&
                points.size() / frames % column_count == 0,
            "NUFFT: {} coordinates do not make {} frame(s) of points with {} each", points.size(),
            frames, column_count);
    return points.size() / frames / column_count;
}

void require_finite(std::span<const float> points, std::size_t column_count) {
    // Blocks of a fixed size, with no early exit, are tested in vectors.
    constexpr std::size_t block = 256;
    std::size_t good = 0;
    for (int faults = 0; good + block <= points.size(); good += block) {
        for (std::size_t i = 0; i < block; ++i) {
            faults += std::isfinite(points[good + i]) ? 0 : 1;
        }
        if (faults > 0) {
            break;
        }
    }
    const auto bad =
        std::ranges::find_if(points.subspan(good), [](float k) { return !std::isfinite(k); });
    if (bad != points.end()) {
        const auto index = static_cast<std::size_t>(bad - points.begin());
        fail(ErrorCode::invalid_argument, "NUFFT: point {} is not finite: its coordinate {} is {}",
             index / column_count, index % column_count, *bad);
    }
}

Bins::Bins(const Context& context, const GriddingLayout& layout)
    : context_(context), layout_(layout), tasks_(context.allocate<Task>(most_tasks(layout))),
      staged_points_(context.allocate_staged<int>(layout.points * (layout.grid.rank + 1))),
      points_(staged_points_.device()) {}

void Bins::assign(std::span<const float> points, const ImageAxes& image) {
    constexpr std::array sorts{sort_points<1>, sort_points<2>, sort_points<3>};
    context_.finish(); // Queued work may still be reading the old points.
    assign_tasks(sorts.at(image.rank - 1)(points, layout_, image, staged_points_.host()));
    context_.upload(staged_points_.host(), points_);
}

void Bins::assign_tasks(const std::vector<int>& bin_starts) {
    const Sizes bins = bin_counts(layout_);
    std::array<std::vector<std::size_t>, 3> colours;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        colours[axis] =
            colour_bins(layout_.grid.sizes[axis], layout_.bin[axis], layout_.tile[axis]);
    }

    std::vector<Task> surplus;
    std::vector<Task> in_grid_order;
    std::map<Sizes, std::vector<Task>> by_colour;
    for (std::size_t bin = 0; bin + 1 < bin_starts.size(); ++bin) {
        const auto count = static_cast<std::size_t>(bin_starts[bin + 1] - bin_starts[bin]);
        const std::size_t parts = ceil_div(count, layout_.points_per_task);
        const Sizes place{bin % bins[0], bin / bins[0] % bins[1], bin / bins[0] / bins[1]};
        for (std::size_t part = 0; part < parts; ++part) {
            Task task{.first = bin_starts[bin] + to_int(count * part / parts),
                      .stop = bin_starts[bin] + to_int(count * (part + 1) / parts)};
            Sizes colour{};
            for (std::size_t axis = 0; axis < 3; ++axis) {
                task.origin[axis] = to_int(place[axis] * layout_.bin[axis]);
                colour[axis] = colours[axis][place[axis]];
            }
            if (part == 0) {
                task.first_part = to_int(surplus.size());
                task.parts = to_int(parts - 1);
            }
            (part == 0 ? by_colour[colour] : surplus).push_back(task);
            in_grid_order.push_back(task);
        }
    }

    surplus_tasks_ = surplus.size();
    rounds_.clear();
    batches_.clear();
    std::vector<Task> table;
    add_launches(surplus, table, rounds_);
    for (const auto& [colour, round] : by_colour) {
        add_launches(round, table, rounds_);
    }
    add_launches(in_grid_order, table, batches_);
    context_.upload(table, tasks_.view().first(table.size()));
}

void Bins::add_launches(const std::vector<Task>& tasks, std::vector<Task>& table,
                        std::vector<Range>& launches) const {
    // Keeps a launch short even on a small GPU that also drives a display.
    constexpr double most_updates = 1e9;
    const double footprint = std::pow(layout_.window.width(), layout_.grid.rank);
    const auto tile = static_cast<double>(volume(layout_.tile));
    const double limit = most_updates / static_cast<double>(layout_.grid.coils_per_pass());
    double updates = limit;
    for (const Task& task : tasks) {
        if (updates >= limit) {
            launches.push_back({table.size(), table.size()});
            updates = 0;
        }
        updates += tile + footprint * (task.stop - task.first);
        table.push_back(task);
        ++launches.back().stop;
    }
}

std::size_t Bins::memory_bytes(const GriddingLayout& layout) {
    return most_tasks(layout) * sizeof(Task) + layout.points * (layout.grid.rank + 1) * sizeof(int);
}

} // namespace reconcl::detail
