// A stack as a folder with one TIFF file for each frame.
#include "io/compressed_frames.hpp"
#include "io/file_array.hpp"
#include "io/formats.hpp"
#include "io/tiff/pages.hpp"
#include "runtime/names.hpp"

namespace reconcl::io {
namespace {

/// Sorts as people do: numbers by value, and letters without regard to case.
std::string natural_key(const Path& file) {
    constexpr std::size_t widest_number = 32;
    const std::string name = lower_case(to_utf8(file.stem()));
    std::string key;
    for (std::size_t first = 0; first < name.size();) {
        const std::size_t stop = std::min(name.find_first_not_of("0123456789", first), name.size());
        if (stop == first) {
            key += name[first++];
        } else {
            key += fmt::format("{:0>{}}", name.substr(first, stop - first), widest_number);
            first = stop;
        }
    }
    return key;
}

ArrayInfo stacked(ArrayInfo frame, std::size_t count) {
    frame.shape.insert(frame.shape.begin(), count);
    return frame;
}

/// A file is open only while it is read, as there may be more than a process can hold.
class FolderReader final : public FileReader {
public:
    FolderReader(const Path& folder, std::vector<Path> files, const ArrayInfo& frame)
        : FileReader(folder, stacked(frame, files.size())), files_(std::move(files)),
          frame_(frame) {
        for (const Path& file : files_) {
            check(file, TiffPages(file));
        }
    }

private:
    void check(const Path& file, const TiffPages& pages) const {
        require_alike(path(), to_utf8(file.filename()), pages.info(),
                      to_utf8(files_.front().filename()), frame_);
    }

    void read_numbers(Range frames, Range rows, std::span<float> block) override {
        for (std::size_t frame = frames.first; frame < frames.stop; ++frame) {
            TiffPages pages(files_[frame]);
            check(files_[frame], pages);
            pages.read_rows(0, rows, frame_in(block, frames, frame));
        }
    }

    std::vector<Path> files_;
    ArrayInfo frame_;
};

} // namespace

bool is_frame_name(const Path& path) {
    const std::string name = lower_case(to_utf8(path.filename()));
    return !name.starts_with('.') && (name.ends_with(".tif") || name.ends_with(".tiff"));
}

std::vector<Path> folder_files(const Path& path) {
    std::vector<std::pair<std::string, Path>> keyed;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
        if ((is_frame_name(entry.path()) || is_picture_name(entry.path())) &&
            !entry.is_directory(error)) {
            keyed.emplace_back(natural_key(entry.path()), entry.path());
        }
    }
    std::ranges::sort(keyed);
    std::vector<Path> files;
    for (auto& [key, file] : keyed) {
        files.push_back(std::move(file));
    }
    if (std::ranges::any_of(files, is_frame_name)) {
        std::erase_if(files, is_picture_name);
    }
    return files;
}

std::unique_ptr<ArrayReader> open_folder(const Path& path) {
    std::vector<Path> files = folder_files(path);
    if (files.empty()) {
        refuse(path, "no .tif, .png, .jpg or .bmp file can be found in the folder");
    }
    if (is_picture_name(files.front())) {
        return open_pictures(path, std::move(files));
    }
    return open_tiff_files(path, std::move(files));
}

std::unique_ptr<ArrayReader> open_tiff_files(const Path& folder, std::vector<Path> files) {
    const TiffPages first(files.front());
    const ArrayInfo& frame = first.info();
    if (frame.shape.size() != 2) {
        refuse(files.front(), "it is a stack of {} pages; name this file, not its folder",
               frame.shape.front());
    }
    return decode_once(folder, std::make_unique<FolderReader>(folder, std::move(files), frame),
                       first.compressed_rows(), Threads::many);
}

} // namespace reconcl::io
