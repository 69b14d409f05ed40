#include "runtime/free_memory.hpp"

#include "runtime/cuda/cuda.hpp"
#include "runtime/opencl/opencl.hpp"

#include <algorithm>
#include <fstream>
#include <limits>

namespace reconcl::detail {
namespace {

using std::filesystem::path;

constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

/// The number after the word `key`, or without one the number that a file begins with.
std::optional<std::uint64_t> number_in(const path& file, std::string_view key = {}) {
    std::ifstream stream(file);
    stream.imbue(std::locale::classic());
    for (std::string word; word != key && stream >> word;) {
    }
    std::uint64_t number = 0;
    return stream >> number ? std::optional(number) : std::nullopt;
}

/// What one version of control groups calls things.
struct GroupFiles {
    std::string_view controller;
    const char* folder;
    std::array<const char*, 2> limits;
    const char* usage;
    std::array<const char*, 2> cached; ///< Counted as used, but given back on demand.
};

constexpr std::array versions{GroupFiles{"",
                                         "sys/fs/cgroup",
                                         {"memory.max", "memory.high"},
                                         "memory.current",
                                         {"active_file", "inactive_file"}},
                              GroupFiles{"memory",
                                         "sys/fs/cgroup/memory",
                                         {"memory.limit_in_bytes", "memory.memsw.limit_in_bytes"},
                                         "memory.usage_in_bytes",
                                         {"total_active_file", "total_inactive_file"}}};

std::uint64_t room_in_group(const path& group, const GroupFiles& files) {
    std::uint64_t limit = unlimited;
    for (const char* name : files.limits) {
        limit = std::min(limit, number_in(group / name).value_or(unlimited));
    }
    if (limit > unlimited / 4) {
        return unlimited;
    }
    std::uint64_t used = number_in(group / files.usage).value_or(0);
    for (const char* key : files.cached) {
        used -= std::min(used, number_in(group / "memory.stat", key).value_or(0));
    }
    return limit - std::min(limit, used);
}

/// The limit of any group above this process's holds too.
std::uint64_t room_in_groups(const path& root) {
    std::uint64_t room = unlimited;
    std::ifstream list(root / "proc/self/cgroup");
    for (std::string number, controller, name; std::getline(list, number, ':') &&
                                               std::getline(list, controller, ':') &&
                                               std::getline(list, name);) {
        const auto files = std::ranges::find(versions, controller, &GroupFiles::controller);
        if (files == versions.end()) {
            continue;
        }
        path group = root / files->folder;
        for (const path& part : path(name)) {
            group /= part.relative_path();
            room = std::min(room, room_in_group(group, *files));
        }
    }
    return room;
}

std::optional<std::uint64_t> ask_driver(const Device& device) {
#ifdef RECONCL_WITH_CUDA
    if (device.backend == BackendKind::cuda) {
        return cuda::free_bytes(device);
    }
#endif
    return opencl::free_bytes(device);
}

} // namespace

std::optional<std::uint64_t> free_host_bytes(const path& root) {
    const auto kilobytes = number_in(root / "proc/meminfo", "MemAvailable:");
    return kilobytes ? std::optional(std::min(*kilobytes << 10U, room_in_groups(root)))
                     : std::nullopt;
}

std::uint64_t free_device_bytes(const Context& context) {
    const std::uint64_t own = context.limits().memory_bytes - context.statistics().bytes_in_use;
    const Device& device = context.device();
    return device.handle != 0 ? std::min(own, ask_driver(device).value_or(own)) : own;
}

} // namespace reconcl::detail
