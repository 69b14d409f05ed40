#include "ct/prepared_scan.hpp"

#include <reconcl/ct/center.hpp>

#include <algorithm>
#include <array>

namespace reconcl::ct {
namespace {

constexpr std::size_t halo = 1; // A dead row is repaired from the next ones.

StackShape with_halo(const PreparedScan& scan, StackShape wanted) {
    wanted.rows = std::min(wanted.rows + 2 * halo, scan.geometry().detector.rows);
    return wanted;
}

} // namespace

Geometry corrected_geometry(const Geometry& geometry, const Corrections& /*corrections*/) {
    return with_defaults(geometry);
}

PreparedScan::PreparedScan(const Context& /*context*/, const Scan& scan, const Geometry& geometry,
                           const ReconstructOptions& options)
    : scan_(scan), geometry_(corrected_geometry(geometry, options.corrections)) {
    check_scan(scan, geometry);
    check_some_pixel_lives(scan);
}

double PreparedScan::find_center(const Context& context) const {
    return ct::find_center(context, scan_, geometry_);
}

Range PreparedScan::rows_to_read(Range wanted) const {
    return {wanted.first - std::min(wanted.first, halo),
            std::min(wanted.stop + halo, geometry_.detector.rows)};
}

ScanFeed::ScanFeed(const Context& context, const PreparedScan& scan, StackShape largest,
                   std::size_t buffers)
    : scan_(scan), corrector_(context, with_halo(scan, largest)), rows_(buffers) {
    for (std::size_t i = 0; i < buffers; ++i) {
        blocks_.emplace_back(context, scan.scan(), with_halo(scan, largest));
    }
}

MemoryNeed ScanFeed::memory_need(const Context& /*context*/, const PreparedScan& scan,
                                 StackShape largest, std::size_t buffers) {
    const StackShape shape = with_halo(scan, largest);
    const std::size_t block = ScanBlock::memory_bytes(shape);
    return {buffers * block, Corrector::memory_bytes(shape), block};
}

void ScanFeed::read(std::size_t buffer, Range views, Range wanted) {
    rows_[buffer] = scan_.rows_to_read(wanted);
    blocks_[buffer].read(std::array{views}, rows_[buffer]);
}

LineIntegrals ScanFeed::line_integrals(std::size_t buffer) {
    latest_rows_ = rows_[buffer];
    return {blocks_[buffer].line_integrals(corrector_), latest_rows_};
}

std::size_t ScanFeed::repaired_pixels(Range rows) const {
    return corrector_.repaired_pixels(
        {rows.first - latest_rows_.first, rows.stop - latest_rows_.first});
}

} // namespace reconcl::ct
