#pragma once

#include <reconcl/context.hpp>

namespace reconcl::test {

/// Holds a context until the last test has run. A static one would be destroyed at exit, perhaps
/// after its driver.
const Context& keep(Context context);

} // namespace reconcl::test
