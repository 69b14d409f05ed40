#pragma once

#include <reconcl/io/array_file.hpp>

#include <cstddef>
#include <span>

namespace reconcl::io {

enum class Encoding { unsigned_integer, signed_integer, floating_point };

/// How a file stores one real number. A complex sample is two of them.
struct NumberType {
    Encoding encoding = Encoding::floating_point;
    std::size_t bytes = sizeof(float);
    bool swapped = false; ///< The byte order is not this machine's.

    /// Whether to_floats() takes it.
    [[nodiscard]] bool is_supported() const;
    [[nodiscard]] SampleKind kind() const {
        return encoding == Encoding::floating_point ? SampleKind::real : SampleKind::integer;
    }
    friend bool operator==(const NumberType&, const NumberType&) = default;
};

constexpr std::size_t numbers_per_sample(SampleKind kind) {
    return kind == SampleKind::complex ? 2 : 1;
}

/// Converts as many numbers as `floats` holds.
void to_floats(NumberType type, const char* stored, std::span<float> floats);

/// The same for a short list, with float64 kept whole.
[[nodiscard]] std::vector<double> to_doubles(NumberType type, const char* stored,
                                             std::size_t count);

} // namespace reconcl::io
