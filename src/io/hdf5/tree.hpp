#pragma once

#include "io/hdf5/file.hpp"

namespace reconcl::io::hdf5 {

/// What one link leads to.
struct Node {
    enum class Kind { group, dataset, dangling };

    std::string path;
    Kind kind = Kind::dangling;
    Shape shape;          ///< Of a dataset.
    std::string nx_class; ///< Of a group, in lower case.
    std::string identity; ///< The same for every name of one object.
};

/// "/a" for "/a/b", and "" for "/a".
inline std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }
inline std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// Leaves out the nodes that are further names of an earlier one.
void drop_aliases(std::vector<const Node*>& nodes);

/// The upper levels of a file as a user sees them: through soft and external links, and with an
/// object under each of its names. Higher levels come first.
[[nodiscard]] std::vector<Node> list_tree(const File& file);

} // namespace reconcl::io::hdf5
