#pragma once

#include <reconcl/export.hpp>
#include <reconcl/stack.hpp>

#include <filesystem>
#include <memory>
#include <vector>

namespace reconcl::io {

/// What a CT file holds. All but the projections may be missing.
struct Scan {
    std::unique_ptr<StackReader> projections; ///< (view, row, column)
    std::unique_ptr<StackReader> flats;
    std::unique_ptr<StackReader> darks;
    std::vector<double> angles; ///< Degrees, one for each view.
    bool is_sinogram = false;   ///< The file is 2-D, (view, column), and is given one row.
};

/// A caller with angles of its own skips the file's, which then need not be usable.
enum class StoredAngles { read, skip };

/// Opens DataExchange HDF5, or any 2-D or 3-D array that open_array reads. A folder must hold one
/// series of files.
[[nodiscard]] RECONCL_IO_API Scan open_scan(const std::filesystem::path& path,
                                            StoredAngles angles = StoredAngles::read);

enum class Calibration { flats, darks };

/// Opens flat or dark frames for projections of `shape`: one frame or a stack of them. For
/// projections with one row, a 1-D array is one frame and a 2-D array is (frame, column). Of a
/// DataExchange file it takes the frames of that kind.
[[nodiscard]] RECONCL_IO_API std::unique_ptr<StackReader>
open_calibration(const std::filesystem::path& path, Calibration which, StackShape shape);

} // namespace reconcl::io
