#include "io/folder_series.hpp"

#include "io/formats.hpp"
#include "io/text.hpp"
#include "runtime/names.hpp"

#include <map>

namespace reconcl::io {
namespace {

constexpr std::string_view digits = "0123456789";

/// Scanners leave flats, darks and thumbnails among the projections, where they would pass for
/// views. The names of one series differ only in their digits.
void require_like_names(const Path& folder, const std::vector<Path>& files) {
    std::map<std::string, Path> series;
    for (const Path& file : files) {
        std::string name = lower_case(to_utf8(file.stem()));
        std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
        series.emplace(name, file.filename());
    }
    if (series.size() > 1 && series.size() < files.size()) {
        refuse(folder,
               "it holds {} series of files, such as {} and {}; give the projections a folder of "
               "their own, and names that differ only in their numbers",
               series.size(), to_utf8(series.begin()->second), to_utf8(series.rbegin()->second));
    }
}

/// Where in the names the first number that varies begins.
std::size_t counter_position(const std::vector<Path>& files) {
    const std::string first = lower_case(to_utf8(files.front().filename()));
    const std::string last = lower_case(to_utf8(files.back().filename()));
    const std::string common(first.begin(), std::ranges::mismatch(first, last).in1);
    return common.find_last_not_of(digits) + 1;
}

std::string_view digits_at(std::string_view name, std::size_t position) {
    name.remove_prefix(std::min(position, name.size()));
    return name.substr(0, name.find_first_not_of(digits));
}

/// Numbers that mostly rise by one step count the files. Any others may be angles or times.
void require_no_gap(const Path& folder, const std::vector<Path>& files) {
    const std::size_t position = counter_position(files);
    std::vector<std::size_t> numbers;
    std::vector<std::size_t> steps;
    for (const Path& file : files) {
        const auto number = to_number<std::size_t>(digits_at(to_utf8(file.filename()), position));
        if (!number || (!numbers.empty() && *number <= numbers.back())) {
            return;
        }
        if (!numbers.empty()) {
            steps.push_back(*number - numbers.back());
        }
        numbers.push_back(*number);
    }
    const std::size_t step = std::ranges::min(steps);
    const auto gap = std::ranges::find_if(steps, [=](std::size_t own) { return own != step; });
    if (gap == steps.end() || 2 * std::ranges::count(steps, step) < std::ssize(steps) ||
        std::ranges::any_of(steps, [=](std::size_t own) { return own % step != 0; })) {
        return;
    }
    const std::size_t before = gap - steps.begin();
    std::string name = to_utf8(files[before].filename());
    const std::size_t width = digits_at(name, position).size();
    name.replace(position, width, fmt::format("{:0{}}", numbers[before] + step, width));
    const std::size_t all = (numbers.back() - numbers.front()) / step + 1;
    refuse(folder,
           "{} is missing: there are {} of {} numbered files; restore them, or list in `angles` "
           "one for each file that is there",
           name, files.size(), all);
}

} // namespace

void require_one_series(const Path& folder, std::size_t listed_angles) {
    const std::vector<Path> files = folder_files(folder);
    require_like_names(folder, files);
    if (files.size() > 2 && files.size() != listed_angles) {
        require_no_gap(folder, files);
    }
}

} // namespace reconcl::io
