#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace reconcl::detail {

/// $RECONCL_CACHE_DIR, or "reconcl" in the user's cache folder, or an empty path.
[[nodiscard]] std::filesystem::path default_cache_folder();

/// Keeps byte strings by key, one file each, for any number of processes at once. An entry that
/// is damaged or cannot be written is simply absent.
class DiskCache {
public:
    /// An empty path keeps nothing.
    explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

    [[nodiscard]] bool enabled() const { return !folder_.empty(); }
    [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
    [[nodiscard]] bool store(std::string_view key, std::string_view value) const;

private:
    [[nodiscard]] std::filesystem::path path_of(std::string_view key) const;

    std::filesystem::path folder_;
};

} // namespace reconcl::detail
