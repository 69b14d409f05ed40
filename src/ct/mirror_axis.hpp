#pragma once

#include <optional>
#include <vector>

namespace reconcl::ct {

/// Values along the detector's columns.
using RowProfile = std::vector<double>;

struct MirroredPair {
    RowProfile front;
    RowProfile back;
};

/// The column c for which front(u) best equals back(2 c - u) in all pairs, among those that leave
/// at least `least_overlap` of the width in common. Profiles with no structure give the middle,
/// since any axis suits them; profiles that match nowhere give nothing.
[[nodiscard]] std::optional<double> find_mirror_axis(std::vector<MirroredPair> pairs,
                                                     double least_overlap);

} // namespace reconcl::ct
