#include "io/hdf5/file.hpp"

#include "io/formats.hpp"
#include "io/hdf5/dataset_reader.hpp"
#include "io/hdf5/links.hpp"
#include "io/input_file.hpp"
#include "io/text.hpp"
#include "runtime/names.hpp"

namespace reconcl::io {
namespace hdf5 {
namespace {

Id open_file(const Path& path) {
    const InputFile readable(path);
    const Access access;
    Id file(H5Fopen(to_utf8(path).c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    if (file < 0) {
        refuse(path, "it is not a whole HDF5 file, or is still being written ({})", last_error());
    }
    return file;
}

} // namespace

File::File(const Path& path) : path_(path), file_(open_file(path)) {}

bool File::has(const std::string& name) const {
    const Access access;
    return H5Lexists(file_, name.c_str(), H5P_DEFAULT) > 0;
}

std::string File::main_dataset() const {
    if (has(data_path)) {
        return data_path;
    }
    const Access access;
    std::vector<std::string> images;
    std::vector<std::string> others;
    for (const std::string& name : link_names(file_)) {
        if (const Id dataset(H5Dopen2(file_, name.c_str(), H5P_DEFAULT)); dataset >= 0) {
            (shape_of(dataset).size() >= 2 ? images : others).push_back(name);
        }
    }
    const std::vector<std::string>& found = images.empty() ? others : images;
    if (found.empty()) {
        refuse(path_, "it holds no dataset");
    }
    if (found.size() > 1) {
        refuse(path_, "it has no {}, and {} other datasets that could be meant, such as {} and {}",
               data_path, found.size(), found[0], found[1]);
    }
    return found.front();
}

Id File::open_dataset(const std::string& name, hid_t options) const {
    Id dataset(H5Dopen2(file_, name.c_str(), options));
    if (dataset < 0) {
        refuse(label(name), "it is not a dataset, or links to a missing one ({})", last_error());
    }
    return dataset;
}

std::unique_ptr<ArrayReader> File::open(const std::string& name) const {
    const Access access;
    require_readable(label(name), open_dataset(name));
    const Id options = slab_access(open_dataset(name));
    return make_reader(label(name), open_dataset(name, options));
}

std::vector<double> File::read_doubles(const std::string& name) const {
    const Access access;
    const Id dataset = open_dataset(name);
    require_readable(label(name), dataset);
    std::vector<double> values(element_count(shape_of(dataset)));
    if (H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) < 0) {
        refuse(label(name), "it cannot be read as numbers ({})", last_error());
    }
    return values;
}

std::string File::text(const std::string& name, const char* attribute) const {
    const Access access;
    const Id opened(H5Aopen_by_name(file_, name.c_str(), attribute, H5P_DEFAULT, H5P_DEFAULT));
    const Id type(H5Aget_type(opened));
    const hssize_t count = H5Sget_simple_extent_npoints(Id(H5Aget_space(opened)));
    if (H5Tget_class(type) != H5T_STRING || count < 1) {
        return {};
    }
    // A list of names is joined with colons, as DataExchange writes its axes.
    std::string joined;
    if (H5Tis_variable_str(type) > 0) {
        std::vector<char*> words(count);
        H5Aread(opened, type, words.data());
        for (char* word : words) {
            joined += fmt::format("{}:", word != nullptr ? word : "");
            H5free_memory(word);
        }
    } else {
        const std::size_t size = H5Tget_size(type);
        std::string words(count * size, '\0');
        H5Aread(opened, type, words.data());
        for (std::size_t first = 0; first < words.size(); first += size) {
            joined += fmt::format("{}:", words.substr(first, size).c_str());
        }
    }
    return lower_case(trimmed(joined, ": "));
}

} // namespace hdf5

std::unique_ptr<ArrayReader> open_hdf5(const Path& path) {
    const hdf5::File file(path);
    return file.open(file.main_dataset());
}

} // namespace reconcl::io
