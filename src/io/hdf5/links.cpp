#include "io/hdf5/links.hpp"

#include "io/formats.hpp"
#include "runtime/environment.hpp"

#include <set>

namespace reconcl::io {
namespace hdf5 {
namespace {

/// The text from a function that gives its length when it has no room.
template <class Get> std::string text_from(Get get) {
    std::string text(std::max<std::ptrdiff_t>(get(nullptr, 0), 0), '\0');
    get(text.data(), text.size() + 1);
    return text;
}

Path file_of(hid_t object) {
    return path_from_utf8(
        text_from([=](char* text, std::size_t room) { return H5Fget_name(object, text, room); }));
}

/// Looks where HDF5 does. A source that is nowhere keeps its name.
Path located(const Path& source, const Path& folder) {
    const Path tail = source.is_absolute() ? source.filename() : source;
    for (const Path& place : {folder / source, folder / tail, tail}) {
        if (std::error_code error; exists(place, error)) {
            return place;
        }
    }
    return source;
}

/// The files that a virtual dataset is made of, other than its own and those named by a pattern.
std::set<Path> sources_of(hid_t dataset) {
    const Id creation(H5Dget_create_plist(dataset));
    std::size_t count = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL) {
        H5Pget_virtual_count(creation, &count);
    }
    std::error_code error;
    const Path folder = weakly_canonical(file_of(dataset), error).parent_path();
    std::set<Path> sources;
    for (std::size_t i = 0; i < count; ++i) {
        const std::string name = text_from([&](char* text, std::size_t room) {
            return H5Pget_virtual_filename(creation, i, text, room);
        });
        if (name != "." && name.find('%') == std::string::npos) {
            sources.insert(located(path_from_utf8(name), folder));
        }
    }
    return sources;
}

} // namespace

void require_sources(const Path& label, hid_t dataset) {
    if (environment("HDF5_VDS_PREFIX")) {
        return;
    }
    for (const Path& source : sources_of(dataset)) {
        if (std::error_code error; !exists(source, error)) {
            refuse(label, "some of its data are in {}, which is missing; put it beside this file",
                   to_utf8(source));
        }
    }
}

std::vector<std::string> link_names(hid_t file) {
    std::vector<std::string> names;
    const auto add = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
        if (link->type != H5L_TYPE_SOFT) {
            static_cast<std::vector<std::string>*>(list)->push_back(fmt::format("/{}", name));
        }
        return 0;
    };
    H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, add, &names);
    return names;
}

} // namespace hdf5

std::vector<Path> hdf5_files(const Path& path) {
    if (std::error_code error; !is_regular_file(path, error)) {
        return {};
    }
    const hdf5::Access access;
    const hdf5::Id file(H5Fopen(to_utf8(path).c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    std::set<Path> files;
    for (const std::string& name : hdf5::link_names(file)) {
        if (const hdf5::Id object(H5Oopen(file, name.c_str(), H5P_DEFAULT)); object >= 0) {
            files.insert(hdf5::file_of(object));
            files.merge(hdf5::sources_of(object));
        }
    }
    return {files.begin(), files.end()};
}

} // namespace reconcl::io
