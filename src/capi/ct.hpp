#pragma once

#include <reconcl/ct/reconstruct.hpp>
#include <reconcl/reconcl.h>

namespace reconcl::capi {

/// It is checked, but keeps its defaults open.
[[nodiscard]] ct::Geometry geometry_at(const char* json);

[[nodiscard]] ct::ReconstructOptions translated(const reconcl_ct_options& options,
                                                const ct::Geometry& geometry);

[[nodiscard]] inline Shape axes_of(StackShape stack) {
    return {stack.frames, stack.rows, stack.columns};
}

} // namespace reconcl::capi
