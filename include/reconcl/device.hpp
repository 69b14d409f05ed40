#pragma once

#include <reconcl/export.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace reconcl {

enum class BackendKind { opencl, cuda };
enum class Vendor { nvidia, amd, intel, other };

/// In the order in which devices are preferred.
enum class DeviceKind { discrete_gpu, integrated_gpu, accelerator, cpu };

/// Which kernel schedules run: wide explicit vectors, or many small work-items and local memory.
enum class Profile { cpu, gpu };

struct DeviceLimits {
    std::uint64_t memory_bytes = 0;
    std::uint64_t buffer_bytes = 0; ///< The largest single array.
    std::size_t local_bytes = 0;    ///< Local (shared) memory of one work-group.
    std::size_t group_size = 0;     ///< Work-items in one work-group.
};

/// A description of a device. Open it with Context.
struct Device {
    std::size_t index = 0; ///< Its place in list_devices().
    BackendKind backend = BackendKind::opencl;
    DeviceKind kind = DeviceKind::cpu;
    Vendor vendor = Vendor::other;
    std::string name;
    std::string platform;
    std::string driver;
    DeviceLimits limits;
    std::size_t compute_units = 1;
    std::size_t vector_lanes = 1; ///< Floats in a native vector.
    bool shares_host_memory = false;
    std::uintptr_t handle = 0; ///< The back end's own identifier.
};

struct DeviceList {
    std::vector<Device> devices;       ///< Best first.
    std::vector<std::string> problems; ///< One line for each driver or device that is unusable.
};

/// Every usable device. One broken driver does not hide the others.
[[nodiscard]] RECONCL_API DeviceList list_devices();

/// The devices that match `selector`, best first: an index, "gpu", "cpu", "opencl", "cuda", part
/// of a device's or platform's name in any letter case, or "all". An empty selector stands for
/// $RECONCL_DEVICE, or else for the best device alone. No match is an error that lists the devices.
[[nodiscard]] RECONCL_API std::vector<Device> select_devices(std::string_view selector = {});

/// The same choice among the devices of `list`, with no look at the environment.
[[nodiscard]] RECONCL_API std::vector<Device> select_devices(std::string_view selector,
                                                             const DeviceList& list);

[[nodiscard]] RECONCL_API std::string_view to_string(BackendKind backend);
[[nodiscard]] RECONCL_API std::string_view to_string(DeviceKind kind);
[[nodiscard]] RECONCL_API std::string_view to_string(Vendor vendor);
[[nodiscard]] RECONCL_API std::string_view to_string(Profile profile);

} // namespace reconcl
