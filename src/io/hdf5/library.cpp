#include "io/hdf5/library.hpp"

namespace reconcl::io::hdf5 {
namespace {

/// One for the process, as the state that it guards is.
std::recursive_mutex& library_mutex() {
    static std::recursive_mutex mutex;
    return mutex;
}

} // namespace

Access::Access() : lock_(library_mutex()) {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Access::~Access() {
    // Errors left on a thread's stack make HDF5 complain at exit.
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
}

Id::~Id() {
    if (id_ >= 0) {
        const Access access;
        H5Idec_ref(id_);
    }
}

std::string last_error() {
    std::string cause = "no cause given";
    const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* kept) -> herr_t {
        if (depth == 0 && error->desc != nullptr) {
            *static_cast<std::string*>(kept) = error->desc;
        }
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
    return cause.substr(0, cause.find_first_of(":\n"));
}

Id complex_type(const char* real, const char* imaginary) {
    Id type(H5Tcreate(H5T_COMPOUND, 2 * sizeof(float)));
    H5Tinsert(type, real, 0, H5T_NATIVE_FLOAT);
    H5Tinsert(type, imaginary, sizeof(float), H5T_NATIVE_FLOAT);
    return type;
}

} // namespace reconcl::io::hdf5
