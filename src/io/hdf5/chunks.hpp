#pragma once

#include "io/hdf5/library.hpp"
#include "io/piece_reader.hpp"

namespace reconcl::io::hdf5 {

/// Decodes the chunks of a 3-D dataset as `memory_type`. Both must outlive the result. Needs an
/// Access.
[[nodiscard]] PieceReader::Decode chunk_decoder(const Path& label, hid_t dataset, hid_t memory_type,
                                                StackShape chunk);

} // namespace reconcl::io::hdf5
