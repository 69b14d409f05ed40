// Units of length and of angle, as files spell them.
#pragma once

#include "io/failures.hpp"

#include <reconcl/io/array_file.hpp>

namespace reconcl::io {

/// Unknown for a name that is not a unit of length.
[[nodiscard]] LengthUnit find_length_unit(std::string_view name);

/// The size of a unit. One that is unknown counts as a millimetre.
[[nodiscard]] double millimetres_in(LengthUnit unit);

/// Converts angles from `units`, a name in lower case. Without one, their span decides.
void to_degrees(const Path& label, std::string_view units, std::span<double> angles);

} // namespace reconcl::io
