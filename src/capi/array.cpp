#include "capi/array.hpp"

using namespace reconcl;
using namespace reconcl::capi;

reconcl_status reconcl_array_create(reconcl_context context, uint64_t length,
                                    reconcl_array* array) {
    return create(context, array, [&](const Context& opened) {
        Array<float> memory = opened.allocate<float>(length);
        opened.zero(memory.view());
        return std::make_unique<DeviceArray>(std::move(memory), false);
    });
}

reconcl_status reconcl_array_length(reconcl_array array, uint64_t* length) {
    return with<DeviceArray>(array, [&](const DeviceArray& found) {
        place("the length", length) = found.to_read().size();
    });
}

reconcl_status reconcl_array_upload(reconcl_array array, const float* source, uint64_t length) {
    return with<DeviceArray>(array, [&](const DeviceArray& found) {
        const View<float> view = found.to_write();
        found.context().upload(span_of("the source", source, length, view.size()), view);
    });
}

reconcl_status reconcl_array_download(reconcl_array array, float* destination, uint64_t length) {
    return with<DeviceArray>(array, [&](const DeviceArray& found) {
        const View<const float> view = found.to_read();
        found.context().download(view,
                                 span_of("the destination", destination, length, view.size()));
    });
}
