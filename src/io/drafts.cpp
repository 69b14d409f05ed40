// A draft's name says which process writes it, so that one whose process was killed can be told
// from one that is in use. Where that is not certain, nothing is removed.
#include "io/paths.hpp"

#include <reconcl/io/output_file.hpp>

#include <fstream>
#include <random>
#include <vector>

namespace reconcl::io {
namespace {

constexpr std::string_view prefix = ".reconcl-";
constexpr std::string_view suffix = ".part";

std::string line_of(const Path& file, std::string_view start = {}) {
    std::ifstream stream(file);
    std::string line;
    while (std::getline(stream, line) && !line.starts_with(start)) {
    }
    return line;
}

/// How the drafts of all processes begin that this one can see in /proc: its user's, since this
/// boot of this machine, in this container. Empty on other systems than Linux.
std::string neighbours_prefix() {
    std::error_code error;
    const std::string container =
        to_utf8(std::filesystem::read_symlink("/proc/self/ns/pid", error));
    const std::string boot = line_of("/proc/sys/kernel/random/boot_id");
    const std::string user = line_of("/proc/self/status", "Uid:");
    if (container.empty() || boot.empty() || user.empty()) {
        return {};
    }
    return fmt::format("{}{:016x}-", prefix, std::hash<std::string>()(container + boot + user));
}

/// A process that nobody has waited for stays listed, as a zombie.
bool has_ended(const std::string& process) {
    const Path status = Path("/proc") / process / "status";
    std::error_code error;
    return (!exists(status, error) && !error) ||
           (line_of(status, "State:").starts_with("State:\tZ") &&
            line_of(status, "Threads:") == "Threads:\t1");
}

void remove_abandoned_in(const Path& folder, const std::string& start) {
    std::error_code error;
    if (exists(folder / unfinished_note, error)) {
        return; // A draft holds the only copy of some slices.
    }
    std::vector<Path> abandoned;
    for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
         entry.increment(error)) {
        const std::string name = to_utf8(entry->path().filename());
        if (name.starts_with(start) && name.ends_with(suffix)) {
            const std::string process =
                name.substr(start.size(), name.find('-', start.size()) - start.size());
            if (has_ended(process)) {
                abandoned.push_back(entry->path());
            }
        }
    }
    for (const Path& draft : abandoned) {
        remove_all(draft, error);
    }
}

} // namespace

Path draft_in(const Path& folder) {
    std::string start = neighbours_prefix();
    std::error_code error;
    start = start.empty()
                ? std::string(prefix)
                : start + to_utf8(std::filesystem::read_symlink("/proc/self", error)) + '-';
    std::random_device random;
    return folder / fmt::format("{}{:08x}{:08x}{}", start, random(), random(), suffix);
}

void remove_abandoned_drafts(const Path& output) {
    if (const std::string start = neighbours_prefix(); !start.empty()) {
        const Path target = resolved(output);
        remove_abandoned_in(target.parent_path(), start);
        remove_abandoned_in(target, start);
    }
}

} // namespace reconcl::io
