#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace reconcl::io {

/// Calls `decode(i)` for each i below `count`, on as many threads as pieces of that size repay.
/// Each thread has its own copy of `decode`.
template <class Decode>
void decode_side_by_side(std::size_t count, std::size_t piece_bytes, const Decode& decode) {
    constexpr std::size_t worth_a_thread = std::size_t{256} << 10U;
    // A decoder may hold twice as much again, and no budget counts this.
    constexpr std::size_t most_held = std::size_t{48} << 20U;
    const std::size_t useful =
        std::min({count, count * piece_bytes / worth_a_thread, most_held / piece_bytes});
    const std::size_t threads =
        useful > 1 ? std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, useful) : 1;

    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        Decode own = decode;
        try {
            for (std::size_t i = next++; i < count; i = next++) {
                own(i);
            }
        } catch (...) {
            next = count;
            throw;
        }
    };
    std::vector<std::future<void>> helpers(threads - 1);
    std::ranges::generate(helpers, [&] { return std::async(std::launch::async, work); });
    work();
    std::ranges::for_each(helpers, &std::future<void>::get);
}

} // namespace reconcl::io
