#pragma once

#include <reconcl/context.hpp>
#include <reconcl/export.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace reconcl {

/// Processes that share a job, such as the ranks of MPI. Each makes the same call on the same data.
/// Member 0 leads: every message goes to it or comes from it. A job calls a team from one thread at
/// a time, which need not be the caller's. Once a member has failed, the calls of the others must
/// throw, or they wait for ever.
class RECONCL_API Team {
public:
    virtual ~Team() = default;

    /// This process's number, from zero.
    [[nodiscard]] virtual std::size_t member() const = 0;
    [[nodiscard]] virtual std::size_t size() const = 0;

    /// May wait for the receiver. Messages have at most 4 MB, and keep their order.
    virtual void send(std::size_t to, std::span<const std::byte> message) = 0;
    /// Waits for the next message, which has just that size.
    virtual void receive(std::size_t from, std::span<std::byte> message) = 0;
};

/// What computes a job.
struct Workers {
    /// The best first. Each gets a thread, the first one the caller's. With two on one GPU, the
    /// transfers of each overlap the kernels of the other.
    std::vector<Context> contexts;
    Team* team = nullptr;
    /// How many processes, this one included, divide the free memory.
    std::size_t processes_per_host = 1;
    std::size_t processes_per_device = 1;
};

/// Those of `devices` that do well to share a job. A card that two drivers list counts once, and
/// CPUs are left out beside anything faster, as they are needed to feed it.
[[nodiscard]] RECONCL_API std::vector<Device> devices_to_share(std::span<const Device> devices);

} // namespace reconcl
