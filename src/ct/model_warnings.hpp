#pragma once

#include <reconcl/context.hpp>
#include <reconcl/ct/geometry.hpp>
#include <reconcl/ct/method.hpp>

namespace reconcl::ct {

/// Logs where the volume and the rays fit each other so badly that an iterative method converges
/// to a wrong image. `geometry` has its defaults filled in.
void warn_of_poor_model(const Context& context, const Geometry& geometry, Method method);

} // namespace reconcl::ct
