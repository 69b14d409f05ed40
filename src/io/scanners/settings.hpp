#pragma once

#include "io/failures.hpp"

#include <map>
#include <optional>

namespace reconcl::io {

/// A scanner's lines of key=value under [section] titles. Names match in any letter case, and a
/// value is the rest of its line, however long, and with any semicolons.
class Settings {
public:
    explicit Settings(const Path& path);

    [[nodiscard]] const Path& path() const { return path_; }
    [[nodiscard]] bool has_section(std::string_view section) const;

    // Each takes a name as "Section/Key". An empty value counts as a missing one.

    /// Empty if it is missing.
    [[nodiscard]] std::string text(std::string_view name) const;
    /// Whether the value begins with `word`, which is in lower case.
    [[nodiscard]] bool says(std::string_view name, std::string_view word) const;
    [[nodiscard]] std::optional<double> find(std::string_view name) const;
    [[nodiscard]] double number(std::string_view name) const;
    [[nodiscard]] double positive(std::string_view name) const;
    /// A whole number from 1 to `most`.
    [[nodiscard]] std::size_t count(std::string_view name, std::size_t most) const;

private:
    Path path_;
    std::map<std::string, std::string> values_;
};

} // namespace reconcl::io
