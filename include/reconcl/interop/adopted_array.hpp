#pragma once

#include <reconcl/context.hpp>

namespace reconcl {

namespace detail {

struct AdoptedBytes {
    Context context;
    std::shared_ptr<Buffer> buffer;
    std::size_t offset = 0;
};

} // namespace detail

/// Device memory of the host program, which goes wherever a View does. It is only read if T is
/// const. Adopted arrays that overlap are known to, however they were adopted.
template <class T> class AdoptedArray {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    using value_type = std::remove_const_t<T>;

    /// For the library's own use.
    AdoptedArray(detail::AdoptedBytes memory, std::size_t size)
        : memory_(std::move(memory)), size_(size) {}

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] detail::Bytes bytes() const noexcept {
        return {memory_.buffer.get(), memory_.offset, size_ * sizeof(T)};
    }

    [[nodiscard]] View<T> view() const { return View<T>(bytes()); }

    template <class Element>
        requires std::is_convertible_v<View<T>, View<Element>>
    operator View<Element>() const {
        return view();
    }

private:
    detail::AdoptedBytes memory_;
    std::size_t size_;
};

} // namespace reconcl
