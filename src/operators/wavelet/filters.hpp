#pragma once

#include <array>
#include <string_view>
#include <vector>

namespace reconcl::detail {

/// A low-pass and a high-pass filter of one even length, in the order of the samples they meet.
using FilterPair = std::array<std::vector<double>, 2>;

struct FilterBank {
    FilterPair analysis;
    FilterPair synthesis;

    [[nodiscard]] std::size_t taps() const { return analysis[0].size(); }
    [[nodiscard]] bool is_orthogonal() const { return analysis == synthesis; }
};

/// Takes a name from wavelet_names(), in any letter case.
[[nodiscard]] FilterBank filter_bank(std::string_view name);

} // namespace reconcl::detail
