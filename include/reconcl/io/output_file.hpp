#pragma once

#include <reconcl/export.hpp>

#include <filesystem>
#include <string>
#include <string_view>

namespace reconcl::io {

/// A file that is written under a temporary name beside its destination. It appears whole at
/// commit(); if it is destroyed before that, an earlier file of that name stays as it was.
class RECONCL_IO_API OutputFile {
public:
    /// Creates the empty draft, so that a place that cannot be written fails before any work.
    explicit OutputFile(std::filesystem::path destination);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    [[nodiscard]] const std::filesystem::path& draft() const noexcept { return draft_; }
    [[nodiscard]] const std::filesystem::path& destination() const noexcept { return destination_; }

    /// Makes `bytes` the draft's whole content.
    void write(std::string_view bytes);
    void commit();

private:
    std::filesystem::path destination_;
    std::filesystem::path draft_;
};

/// Removes the drafts that killed processes left beside `output`, or in it if it is a folder. It
/// knows only those of this user on this Linux machine, since it last started.
RECONCL_IO_API void remove_abandoned_drafts(const std::filesystem::path& output);

/// The content of a small text file as UTF-8, without a byte-order mark.
[[nodiscard]] RECONCL_IO_API std::string read_text(const std::filesystem::path& path);

/// Whether writing an array or file to `output` would replace any part of `input`.
[[nodiscard]] RECONCL_IO_API bool would_overwrite(const std::filesystem::path& output,
                                                  const std::filesystem::path& input);

} // namespace reconcl::io
