#include <reconcl/workers.hpp>

#include <algorithm>

namespace reconcl {
namespace {

bool is_cpu(const Device& device) { return device.kind == DeviceKind::cpu; }

/// Drivers agree on neither the names nor the identifiers of cards, but each lists all of its
/// vendor's.
bool may_repeat(const Device& one, const Device& other) {
    const bool same_hardware = is_cpu(one) ? is_cpu(other) : one.vendor == other.vendor;
    return same_hardware && (one.backend != other.backend || one.platform != other.platform);
}

} // namespace

std::vector<Device> devices_to_share(std::span<const Device> devices) {
    const bool only_cpus = std::ranges::all_of(devices, is_cpu);
    std::vector<Device> chosen;
    for (const Device& device : devices) {
        if ((only_cpus || !is_cpu(device)) && std::ranges::none_of(chosen, [&](const Device& kept) {
                return may_repeat(kept, device);
            })) {
            chosen.push_back(device);
        }
    }
    return chosen;
}

} // namespace reconcl
