#include "io/hdf5/layout.hpp"

#include <algorithm>

namespace reconcl::io::hdf5 {
namespace {

/// A user's paths, from the root. Each must lead to a dataset.
DatasetPaths checked(const File& file, DatasetPaths paths) {
    const Access access;
    for (std::string* path :
         {&paths.data, &paths.keys, &paths.angles, &paths.flats, &paths.darks}) {
        if (!path->empty()) {
            path->insert(0, path->starts_with('/') ? "" : "/");
            static_cast<void>(file.open_dataset(*path));
        }
    }
    return paths;
}

bool is_nexus(const Node& node) {
    return !node.nx_class.empty() || name_of(node.path) == "image_key";
}

/// DataExchange keeps a scan's parts in one group.
void add_exchange_parts(const File& file, DatasetPaths& paths) {
    const std::string group = parent_of(paths.data);
    for (const auto& [name, path] : {std::pair{"/data_white", &paths.flats},
                                     {"/data_dark", &paths.darks},
                                     {"/theta", &paths.angles}}) {
        if (path->empty() && group + name != paths.data && file.has(group + name)) {
            *path = group + name;
        }
    }
}

} // namespace

Layout find_layout(const File& file, const ScanOptions& options) {
    Layout layout{.format = "HDF5", .paths = checked(file, options.paths)};
    DatasetPaths& paths = layout.paths;
    if (paths.data.empty() && file.has(data_path)) {
        paths.data = data_path;
    }
    if (paths.data.starts_with("/exchange")) {
        layout.format = "DataExchange";
    } else if (std::vector<Node> tree = list_tree(file); std::ranges::any_of(tree, is_nexus)) {
        layout.format = "NeXus";
        layout.nexus_tree = std::move(tree);
        if (paths.data.empty()) {
            find_nexus_data(file, layout);
        }
    }
    if (paths.data.empty()) {
        // A file of flats and darks alone has no projections to find.
        const bool calibrates = file.has("/exchange/data_white") || file.has("/exchange/data_dark");
        paths.data = calibrates ? data_path : file.main_dataset();
    }
    add_exchange_parts(file, paths);
    if (!layout.nexus_tree.empty()) {
        find_nexus_parts(file, options.angles, layout);
    }
    return layout;
}

} // namespace reconcl::io::hdf5
