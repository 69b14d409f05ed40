#pragma once

#include <reconcl/stack.hpp>

#include <optional>

namespace reconcl::ct {

/// The measurements of a scan, borrowed from the caller. The projections are counts if there are
/// flats or a white level, and otherwise line integrals.
struct Scan {
    StackReader* projections = nullptr; ///< (view, row, column)
    StackReader* flats = nullptr;       ///< Frames of the open beam, which are averaged.
    StackReader* darks = nullptr;       ///< Frames with no beam, which are averaged.
    std::optional<double> white;        ///< The open beam's count, in place of flats.
    /// Frames taken after the last view. With these, `flats` and `darks` stand for the moment
    /// before the first view, and each view takes a blend by its place in the scan.
    StackReader* end_flats = nullptr;
    StackReader* end_darks = nullptr;
};

} // namespace reconcl::ct
