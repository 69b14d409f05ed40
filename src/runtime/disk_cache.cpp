// An entry is the checksum of the rest, the whole key, a NUL and the value. Keeping the key rules
// out collisions of the hash that names the file.
#include "runtime/disk_cache.hpp"

#include "runtime/environment.hpp"
#include "runtime/user_folder.hpp"
#include "runtime/whole_file.hpp"

#include <fmt/core.h>

#include <functional>

namespace reconcl::detail {
namespace {

constexpr std::size_t digest_length = 16;

std::string digest(std::string_view bytes) {
    return fmt::format("{:0{}x}", std::hash<std::string_view>()(bytes), digest_length);
}

} // namespace

std::filesystem::path default_cache_folder() {
    if (const auto folder = environment("RECONCL_CACHE_DIR")) {
        return *folder == "none" ? "" : *folder;
    }
    return user_folder("XDG_CACHE_HOME", ".cache");
}

std::filesystem::path DiskCache::path_of(std::string_view key) const {
    return folder_ / (digest(key) + ".bin");
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
    const auto entry = enabled() ? read_whole_file(path_of(key)) : std::nullopt;
    if (!entry || entry->size() <= digest_length + key.size()) {
        return std::nullopt;
    }
    const std::string_view body = std::string_view(*entry).substr(digest_length);
    if (!entry->starts_with(digest(body)) || !body.starts_with(key) || body[key.size()] != '\0') {
        return std::nullopt;
    }
    return std::string(body.substr(key.size() + 1));
}

bool DiskCache::store(std::string_view key, std::string_view value) const {
    std::string body(key);
    body.append(1, '\0').append(value);
    return enabled() && replace_whole_file(path_of(key), digest(body) + body);
}

} // namespace reconcl::detail
