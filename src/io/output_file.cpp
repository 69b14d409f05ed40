#include <reconcl/io/output_file.hpp>

#include "io/paths.hpp"

#include <fstream>

namespace reconcl::io {

OutputFile::OutputFile(Path destination)
    : destination_(std::move(destination)), draft_(draft_in(resolved(destination_).parent_path())) {
    std::error_code error;
    const auto earlier = status(destination_, error);
    if (error && error != std::errc::no_such_file_or_directory) {
        fail_to_write(destination_, error.message());
    }
    if (!destination_.has_filename() || (exists(earlier) && !is_regular_file(earlier))) {
        fail_to_write(destination_, "it is a folder or a device, not a regular file");
    }
    if (!is_directory(draft_.parent_path(), error)) {
        fail_to_write(destination_, "its folder does not exist");
    }
    write("");
    if (exists(earlier)) {
        using std::filesystem::perms;
        permissions(draft_, earlier.permissions() | perms::owner_read | perms::owner_write, error);
    }
}

OutputFile::~OutputFile() {
    std::error_code ignored;
    remove(draft_, ignored);
}

void OutputFile::write(std::string_view bytes) {
    std::ofstream stream(draft_, std::ios::binary);
    stream.write(bytes.data(), std::ssize(bytes));
    stream.close();
    if (!stream) {
        fail_to_write(destination_, system_cause());
    }
}

void OutputFile::commit() {
    std::error_code error;
    rename(draft_, resolved(destination_), error);
    if (error) {
        fail_to_write(destination_, error.message());
    }
}

} // namespace reconcl::io
