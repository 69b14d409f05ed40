#pragma once

#include "capi/handles.hpp"

namespace reconcl::capi {

/// Floats on the device: our own, or the host program's.
class DeviceArray final : public Object {
public:
    static constexpr std::string_view kind = "an array";

    /// `memory` is an Array or an AdoptedArray.
    template <class Memory>
    DeviceArray(Memory memory, bool is_read_only)
        : view_(memory.bytes()), memory_(std::make_shared<Memory>(std::move(memory))),
          is_read_only_(is_read_only) {}

    [[nodiscard]] View<const float> to_read() const { return view_; }
    [[nodiscard]] View<float> to_write() const {
        require(!is_read_only_,
                "the array was adopted as RECONCL_READ_ONLY, so it cannot be written");
        return view_;
    }

private:
    View<float> view_;
    std::shared_ptr<void> memory_;
    bool is_read_only_;
};

/// An array that `user` may work on.
inline std::shared_ptr<DeviceArray> find_array(reconcl_array handle, const Object& user) {
    auto array = find<DeviceArray>(handle);
    require(array->session == user.session, "an array of one context was given to another");
    return array;
}

} // namespace reconcl::capi
