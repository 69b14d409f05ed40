#include "io/hdf5/links.hpp"

#include "io/formats.hpp"
#include "io/paths.hpp"
#include "runtime/environment.hpp"

#include <algorithm>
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

/// Links and virtual datasets may form loops.
constexpr int most_hops = 8;

Path folder_of(hid_t object) {
    std::error_code error;
    return weakly_canonical(file_of(object), error).parent_path();
}

std::size_t count_mappings(hid_t creation) {
    std::size_t count = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL) {
        H5Pget_virtual_count(creation, &count);
    }
    return count;
}

/// The files and datasets that a virtual dataset is made of, other than those named by a pattern.
std::set<std::pair<Path, std::string>> sources_of(hid_t dataset) {
    const Id creation(H5Dget_create_plist(dataset));
    std::set<std::pair<Path, std::string>> sources;
    for (std::size_t i = 0, count = count_mappings(creation); i < count; ++i) {
        const std::string file = text_from([&](char* text, std::size_t room) {
            return H5Pget_virtual_filename(creation, i, text, room);
        });
        const std::string name = text_from([&](char* text, std::size_t room) {
            return H5Pget_virtual_dsetname(creation, i, text, room);
        });
        if ((file + name).find('%') == std::string::npos) {
            sources.emplace(file == "." ? file_of(dataset)
                                        : located(path_from_utf8(file), folder_of(dataset)),
                            name);
        }
    }
    return sources;
}

Id open_to_read(const Path& file) {
    return Id(H5Fopen(to_utf8(file).c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
}

/// A source may be virtual too.
void check_sources(const Path& label, hid_t dataset, int hops) {
    for (const auto& [source, name] : sources_of(dataset)) {
        if (std::error_code error; !exists(source, error)) {
            refuse(label, "some of its data are in {}, which is missing; put it beside this file",
                   to_utf8(source));
        }
        const Id file = open_to_read(source);
        if (file < 0) {
            refuse(label, "some of its data are in {}, which is not a whole HDF5 file",
                   to_utf8(source));
        }
        const Id part(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
        if (part < 0) {
            refuse(label, "some of its data are in {}:{}, which {}", to_utf8(source), name,
                   link_problem(file, name));
        }
        if (hops == most_hops) {
            refuse(label, "its virtual datasets are nested more than {} deep", most_hops);
        }
        check_sources(label, part, hops + 1);
    }
}

std::string explain_link(hid_t file, const std::string& name, int hops) {
    // The first part of the path that does not open is the one to blame.
    std::string link;
    std::size_t end = 0;
    do {
        if (end == std::string::npos) {
            return "is a group, not a dataset";
        }
        end = name.find('/', end + 1);
        link = name.substr(0, end);
    } while (Id(H5Oopen(file, link.c_str(), H5P_DEFAULT)) >= 0);

    H5L_info_t info{};
    if (H5Lget_info(file, link.c_str(), &info, H5P_DEFAULT) < 0 || info.type == H5L_TYPE_HARD ||
        hops == most_hops) {
        return hops == 0 ? "is not in the file"
                         : fmt::format("links to {}, which is not in the file", name);
    }
    std::string value(info.u.val_size, '\0');
    H5Lget_val(file, link.c_str(), value.data(), value.size(), H5P_DEFAULT);
    const std::string group = link.substr(0, link.rfind('/') + 1) + '.';
    const Id holder(H5Oopen(file, group.c_str(), H5P_DEFAULT));
    const char* other = nullptr;
    const char* target = nullptr;
    if (info.type == H5L_TYPE_SOFT ||
        H5Lunpack_elink_val(value.data(), value.size(), nullptr, &other, &target) < 0) {
        return explain_link(holder, value.substr(0, value.find('\0')), hops + 1);
    }
    const Path place = located(path_from_utf8(other), folder_of(holder));
    if (std::error_code error; !exists(place, error)) {
        return fmt::format("links to the file {}, which is missing", other);
    }
    const Id opened = open_to_read(place);
    if (opened < 0) {
        return fmt::format("links to {}, which is not a whole HDF5 file", other);
    }
    return fmt::format("leads into {}, where it {}", other, explain_link(opened, target, hops + 1));
}

} // namespace

Path file_of(hid_t object) {
    return path_from_utf8(
        text_from([=](char* text, std::size_t room) { return H5Fget_name(object, text, room); }));
}

void require_sources(const Path& label, hid_t dataset) {
    if (!environment("HDF5_VDS_PREFIX")) {
        check_sources(label, dataset, 0);
    }
}

Id first_source(hid_t dataset, int hops) {
    const auto sources = sources_of(dataset);
    if (sources.empty() || hops == most_hops) {
        return Id(H5I_INVALID_HID);
    }
    const auto& [file, name] = *sources.begin();
    Id source(H5Dopen2(open_to_read(file), name.c_str(), H5P_DEFAULT));
    Id deeper = first_source(source, hops + 1);
    return std::move(deeper >= 0 ? deeper : source);
}

std::vector<std::size_t> unmapped_frames(hid_t dataset) {
    const Id creation(H5Dget_create_plist(dataset));
    if (H5Pget_layout(creation) != H5D_VIRTUAL) {
        return {};
    }
    std::array<hsize_t, H5S_MAX_RANK> first{};
    std::array<hsize_t, H5S_MAX_RANK> last{};
    std::vector<std::pair<hsize_t, hsize_t>> spans;
    for (std::size_t i = 0, count = count_mappings(creation); i < count; ++i) {
        if (H5Sget_select_bounds(Id(H5Pget_virtual_vspace(creation, i)), first.data(),
                                 last.data()) < 0 ||
            last[0] == H5S_UNLIMITED) {
            return {};
        }
        spans.emplace_back(first[0], last[0] + 1);
    }
    H5Sget_simple_extent_dims(Id(H5Dget_space(dataset)), last.data(), nullptr);
    spans.emplace_back(last[0], last[0]);
    std::ranges::sort(spans);
    std::vector<std::size_t> frames;
    for (hsize_t next = 0; const auto& [start, stop] : spans) {
        for (; next < start; ++next) {
            frames.push_back(next);
        }
        next = std::max(next, stop);
    }
    return frames;
}

std::string link_problem(hid_t file, const std::string& name) {
    return explain_link(file, name, 0);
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
    std::vector<Path> files{path};
    std::set<Path> known{resolved(path)};
    const auto add = [&](const Path& file) {
        if (known.insert(resolved(file)).second) {
            files.push_back(file);
        }
    };
    // The files that it leads to may lead to others.
    for (std::size_t next = 0; next < files.size();) {
        const hdf5::Id file = hdf5::open_to_read(files[next++]);
        for (const std::string& name : hdf5::link_names(file)) {
            if (const hdf5::Id object(H5Oopen(file, name.c_str(), H5P_DEFAULT)); object >= 0) {
                add(hdf5::file_of(object));
                for (const auto& [source, dataset] : hdf5::sources_of(object)) {
                    add(source);
                }
            }
        }
    }
    return files;
}

} // namespace reconcl::io
