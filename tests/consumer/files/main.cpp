// Reconstructs a disc through files, and sees exceptions cross each library's boundary both ways.
#include <reconcl/ct/phantom.hpp>
#include <reconcl/ct/reconstruct.hpp>
#include <reconcl/error.hpp>
#include <reconcl/io/array_file.hpp>

#include <cmath>
#include <iostream>

namespace {

namespace ct = reconcl::ct;
namespace io = reconcl::io;

struct DiskFull {};

class FullDisk final : public reconcl::StackWriter {
    void write(reconcl::Range /*frames*/, std::span<const float> /*block*/) override {
        throw DiskFull();
    }
};

template <class Exception> bool throws(const auto& call) {
    try {
        call();
    } catch (const Exception&) {
        return true;
    }
    std::cerr << "an exception is missing\n";
    return false;
}

} // namespace

int main() {
    const ct::Geometry geometry{.detector = {.columns = 65}, .angles = ct::even_angles(0, 180, 90)};
    const ct::Phantom disc{{.attenuation = 2, .radii = {20, 20, 20}}};
    io::write_array("scan.h5", {90, 1, 65}, ct::project_exactly(disc, geometry));

    const reconcl::Context context;
    const auto scan = io::open_array("scan.h5");
    const auto output = io::create_array("slice.tif", {{1, 65, 65}});
    ct::reconstruct(context, {.projections = scan.get()}, geometry, *output);
    output->commit();
    const float middle = io::open_array("slice.tif")->read_real().at(32 * 65 + 32);
    std::cout << "a disc of 2 comes out as " << middle << '\n';

    FullDisk full;
    const bool exceptions_cross =
        throws<reconcl::Error>([] { return ct::parse_geometry("{"); }) &&
        throws<reconcl::Error>([] { return io::open_array("absent.h5"); }) && throws<DiskFull>([&] {
            ct::reconstruct(context, {.projections = scan.get()}, geometry, full);
        });
    return std::abs(middle - 2) < 0.02F && exceptions_cross ? 0 : 1;
}
