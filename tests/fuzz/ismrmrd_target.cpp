// Changed bytes of a whole file would mostly test HDF5. Here they are the fields of a sound one.
#include "targets.hpp"

#include <reconcl/io/acquisition.hpp>

#include <ismrmrd/dataset.h>
#include <ismrmrd/xml.h>

#include <cstring>
#include <sstream>

namespace reconcl::fuzz {
namespace {

struct Header {
    std::array<std::uint16_t, 3> matrix{4, 2, 1};
    std::uint16_t trajectory = 0;
    std::array<float, 3> encoded_field{200, 100, 5};
    std::array<float, 3> image_field{100, 100, 5};
    std::array<std::uint16_t, 4> limits{1, 1, 0, 0}; ///< The maximum and centre of y, then of z.
};

struct Record {
    ISMRMRD::AcquisitionHeader head;
    float reach = 0.25F; ///< Of the trajectory.
};

template <class Part> bool take(std::string_view& bytes, Part& part) {
    if (bytes.size() < sizeof(part)) {
        return false;
    }
    std::memcpy(static_cast<void*>(&part), bytes.data(), sizeof(part));
    bytes.remove_prefix(sizeof(part));
    return true;
}

template <class Part> std::string bytes_of(const Part& part) {
    return {reinterpret_cast<const char*>(&part), sizeof(part)};
}

std::string xml_of(const Header& header) {
    const auto& [matrix, trajectory, encoded, image, limits] = header;
    ISMRMRD::Encoding encoding;
    encoding.encodedSpace = {{matrix[0], matrix[1], matrix[2]},
                             {encoded[0], encoded[1], encoded[2]}};
    encoding.reconSpace = {{matrix[0], matrix[1], matrix[2]}, {image[0], image[1], image[2]}};
    encoding.trajectory = static_cast<ISMRMRD::TrajectoryType>(trajectory % 3);
    encoding.encodingLimits.kspace_encoding_step_1 = ISMRMRD::Limit(0, limits[0], limits[1]);
    encoding.encodingLimits.kspace_encoding_step_2 = ISMRMRD::Limit(0, limits[2], limits[3]);
    ISMRMRD::IsmrmrdHeader whole{};
    whole.encoding = {encoding};
    std::ostringstream xml;
    ISMRMRD::serialize(whole, xml);
    return xml.str();
}

void save(const Path& file, std::string_view bytes) {
    Header header;
    take(bytes, header);
    remove(file);
    ISMRMRD::Dataset dataset(file.c_str(), "dataset");
    dataset.writeHeader(xml_of(header));
    for (Record record; take(bytes, record);) {
        record.head.number_of_samples %= 16;
        record.head.active_channels %= 4;
        record.head.trajectory_dimensions %= 5;
        ISMRMRD::Acquisition acquisition;
        acquisition.setHead(record.head);
        std::fill(acquisition.data_begin(), acquisition.data_end(), Complex(1, 2));
        std::fill(acquisition.traj_begin(), acquisition.traj_end(), record.reach);
        dataset.appendAcquisition(acquisition);
    }
}

std::string seed(std::uint16_t trajectory) {
    std::string bytes = bytes_of(Header{.trajectory = trajectory});
    std::uint16_t line = 0;
    for (const std::uint64_t flags : {0U, 1U << 21U, 1U << 18U, 1U << 19U}) {
        Record record;
        record.head.flags = flags;
        record.head.number_of_samples = 4;
        record.head.center_sample = record.head.active_channels = 2;
        record.head.trajectory_dimensions = trajectory;
        record.head.idx.kspace_encode_step_1 = line++ % 2;
        bytes += bytes_of(record);
    }
    return bytes;
}

void parse(const Path& folder, std::string_view bytes) {
    save(folder / "a.mrd", bytes);
    const mri::HostArray kspace = io::read_acquisition(folder / "a.mrd").kspace;
    expect(kspace.values.size() == element_count(kspace.shape), "k-space fills its shape");
}

} // namespace

Target ismrmrd_target() {
    return {"ismrmrd", parse, [](const Path&) { return std::vector{seed(0), seed(2)}; }};
}

} // namespace reconcl::fuzz
