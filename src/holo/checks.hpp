// Each check returns its argument, so that it can stand first in a constructor's initialisers.
#pragma once

#include "runtime/fail.hpp"

#include <reconcl/holo/focus.hpp>

#include <cmath>

namespace reconcl::holo::detail {

const Shape& checked_image(const Shape& shape);
const Optics& checked(const Optics& optics);
const Interval& checked(const Interval& search);

} // namespace reconcl::holo::detail
