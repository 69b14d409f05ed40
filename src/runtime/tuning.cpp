#include "runtime/tuning.hpp"

#include "runtime/embedded_files.hpp"
#include "runtime/fail.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>

namespace reconcl::detail {

void overlay_tuning(std::string_view family, const Defines& changes, Defines& values) {
    for (const auto& [name, value] : changes) {
        require(values.contains(name), "the kernel family {} has no tuning value {}", family, name);
        values[name] = value;
    }
}

Defines shipped_tuning(std::string_view family, const Device& device, Profile profile) {
    const auto files = embedded_files();
    const std::string path = fmt::format("tuning/{}.json", family);
    const auto file = std::ranges::find(files, path, &EmbeddedFile::path);
    require(file != files.end(), "there is no kernel family {}", family);
    const auto sections = nlohmann::json::parse(file->text);

    auto values = sections.at(to_string(profile)).get<Defines>();
    if (profile == Profile::gpu && device.kind != DeviceKind::cpu) {
        overlay_tuning(family, sections.value(to_string(device.vendor), Defines()), values);
        for (const auto& [part_of_name, changes] : sections.value("devices", Tuning())) {
            if (device.name.find(part_of_name) != std::string::npos) {
                overlay_tuning(family, changes, values);
            }
        }
    }
    if (const auto lanes = values.find("LANES"); lanes != values.end() && lanes->second == 0) {
        lanes->second = static_cast<std::int64_t>(
            std::bit_floor(std::clamp<std::size_t>(device.vector_lanes, 4, 16)));
    }
    return values;
}

} // namespace reconcl::detail
