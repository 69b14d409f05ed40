#include "cli/command.hpp"
#include "cli/terminal.hpp"

#include <reconcl/device.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace reconcl::cli {
namespace {

void print_json(const std::vector<Device>& devices) {
    auto list = nlohmann::ordered_json::array();
    for (const Device& device : devices) {
        list.push_back({{"index", device.index},
                        {"name", device.name},
                        {"kind", to_string(device.kind)},
                        {"vendor", to_string(device.vendor)},
                        {"backend", to_string(device.backend)},
                        {"platform", device.platform},
                        {"driver", device.driver},
                        {"compute_units", device.compute_units},
                        {"memory_bytes", device.limits.memory_bytes},
                        {"buffer_bytes", device.limits.buffer_bytes},
                        {"local_bytes", device.limits.local_bytes},
                        {"group_size", device.limits.group_size}});
    }
    fmt::print("{}\n", list.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
}

void print_table(const std::vector<Device>& devices) {
    for (const Device& device : devices) {
        fmt::print("{}: {}\n   {}, {} compute units, {:.1f} GB; {} on {} {}\n", device.index,
                   device.name, to_string(device.kind), device.compute_units,
                   static_cast<double>(device.limits.memory_bytes) / (1U << 30U),
                   to_string(device.backend), device.platform, device.driver);
    }
}

void run(const Arguments& arguments) {
    const DeviceList list = list_devices();
    const auto devices = select_devices("all", list);
    (arguments.has("--json") ? print_json : print_table)(devices);
    for (const std::string& problem : list.problems) {
        print_message("unusable: " + problem);
    }
}

} // namespace

Command devices_command() {
    return {.name = "devices",
            .summary = "List the compute devices, best first",
            .options = {{"--json", "", "Print a JSON list"}},
            .run = run};
}

} // namespace reconcl::cli
