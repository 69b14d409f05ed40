// Which axis of an array file is which, for MRI. Only BART's format says so itself.
#pragma once

#include <reconcl/mri/acquisition.hpp>

#include <string_view>

namespace reconcl::io {

/// Moves the axes that `layout` names, slowest first, to BART's dimensions.
[[nodiscard]] mri::HostArray with_layout(mri::HostArray array, std::string_view layout);

/// Whether k-space that BART's dimensions make a Cartesian volume may well be something else, such
/// as (coil, y, x) or (slice, coil, y, x). A volume's k-space has a peak in the middle of each
/// axis.
[[nodiscard]] bool is_doubtful_volume(const mri::HostArray& kspace);

} // namespace reconcl::io
